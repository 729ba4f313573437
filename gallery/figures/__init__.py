"""One file a picture. Its `draw` returns a Matplotlib figure, by unbend's public names only."""
