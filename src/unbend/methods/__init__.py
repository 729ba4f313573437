"""The estimators, and the catalogue that lists them."""
