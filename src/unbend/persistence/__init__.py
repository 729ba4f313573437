"""Model files and pickles.

`schema` says what is stored of each part of a model, and `records` turns the parts into plain
values and back. `upgrade` brings older records up to date. A pickle holds a record as it is; a
file holds it as JSON and arrays (`values`), in a ZIP (`archive`).
"""

VERSION = 2
