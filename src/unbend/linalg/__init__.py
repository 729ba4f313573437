"""PCA, classical scaling, eigensolvers and the Procrustes transform."""
