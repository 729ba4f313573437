"""Intrinsic dimension: the `Cloud` of rows, six estimators of it, and their joint answer."""
