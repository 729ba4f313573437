import pytest

from unbend.core.errors import InputError
from unbend.io.outputs import Outputs


def test_a_file_changes_only_when_published_and_keeps_its_link_and_mode(tmp_path):
    target, link = tmp_path / "target.csv", tmp_path / "link.csv"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    outputs = Outputs()
    with outputs.open(link) as file:
        file.write(b"new")
    assert target.read_text() == "old"
    outputs.publish()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)
    assert link.is_symlink()


def test_nothing_appears_after_discarding_in_the_middle_of_a_write(tmp_path):
    outputs = Outputs()
    with outputs.open(tmp_path / "a.csv") as file:
        outputs.discard()
        file.write(b"late")
    with pytest.raises(InputError, match="stopped"), outputs.open(tmp_path / "b.csv"):
        pass
    assert outputs.publish() == []
    assert list(tmp_path.iterdir()) == []
