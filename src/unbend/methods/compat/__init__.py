"""The parameters of other libraries, turned into ours before an estimator sees them."""
