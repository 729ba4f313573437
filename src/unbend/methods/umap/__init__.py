"""UMAP: `fit` is the recipe, and the other modules are the stages that only it uses."""
