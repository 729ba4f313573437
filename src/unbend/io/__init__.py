"""From a file to an `Input`, and from coordinates back to a file.

`sources` and `catalogue` find the bytes and their reader, which gives a `Table`. `inputs` works out
its kind and the roles of its columns. `coordinates` and `outputs` write the results.
"""
