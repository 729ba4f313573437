import pytest

from unbend.io.catalogue import read_table
from unbend.io.roles import Choices, assign_roles


@pytest.fixture(scope="session")
def roles_of(tmp_path_factory):
    """Save text or bytes as a CSV file, and read it as the command line would."""
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, **choices):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return assign_roles(read_table(str(path)), Choices(**choices))

    return read
