"""`python -m unbend`."""

from unbend.cli import main

main()
