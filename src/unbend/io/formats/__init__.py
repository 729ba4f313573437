"""One module a file format, each with `read(path)` and perhaps `write(frame, file)`."""
