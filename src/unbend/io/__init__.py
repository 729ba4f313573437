"""From a file to what an estimator takes, and from coordinates and models back to files.

`sources` and `catalogue` find the bytes and their reader, which gives a `Table`. `inputs` works out
its kind and the roles of its columns. `preparation` readies the values, and can do so again for
new rows. `coordinates`, `models` and `outputs` write the results.
"""
