"""From an `Input` to what an estimator is given, in a way that can be repeated on new rows."""
