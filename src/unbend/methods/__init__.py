"""Each method is a function from `Rows` and its `Settings` to a `Model`, listed in `catalogue`.

`fitting` runs any of them on a user's input. None of this needs scikit-learn.
"""
