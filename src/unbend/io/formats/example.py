"""The built-in examples, as if they were files."""

from unbend.core.errors import InputError
from unbend.datasets import EXAMPLES
from unbend.io.table import Table


def read(name: str) -> Table:
    if name not in EXAMPLES:
        raise InputError(f"There is no example {name!r}. Choose from: {', '.join(EXAMPLES)}.")
    example = EXAMPLES[name]
    frame = example.load()
    cells = frame.reset_index(drop=frame.index.name is None)
    return Table(cells, color=example.label, method=example.method)
