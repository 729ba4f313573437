"""One module a file format, each with `read(source)` and perhaps `write(frame, file)`."""
