"""The interactive report: `explore` and `unbend explore`."""
