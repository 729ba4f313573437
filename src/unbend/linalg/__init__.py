"""PCA, classical scaling (PCoA), eigensolvers and the Procrustes transform."""
