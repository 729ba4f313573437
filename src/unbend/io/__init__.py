"""From a file to a matrix of features, and from coordinates back to a file.

`catalogue` picks the reader, which gives a `Table`. `roles` splits that into row names, features
and labels; `kinds`, `matrices` and `edges` recognise and read values for pairs; `categories`,
`gaps` and `scaling` ready the features; `coordinates` and `outputs` write the result.
"""
