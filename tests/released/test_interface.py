"""Whatever a release offered is still offered. The interface may only grow."""

import json
from pathlib import Path

import pytest

from tests.released.interface import describe

RELEASES = sorted(Path(__file__).parent.glob("*.json"))


def lost_names(old, new):
    return [f"lacks {name!r}" for name in old if name not in new]


def moved_columns(old, new):
    return [] if new[: len(old)] == old else [f"had {old}, and has {new}"]


def changed_parameters(old, new):
    """A new parameter comes last, or just before `**options`, and has a default."""
    old_named, new_named = ([text for text in it if ": variadic" not in text] for it in (old, new))
    faults = lost_names(old, new) or moved_columns(old_named, new_named)
    return faults or [f"needs {text!r}" for text in new_named[len(old_named) :] if "=" not in text]


CHECKS = {"names": lost_names, "parameters": changed_parameters, "columns": moved_columns}


def breaks(released, current):
    return [
        f"{subject} {fault}"
        for section, check in CHECKS.items()
        for subject, old in released[section].items()
        for fault in (
            check(old, current[section][subject]) if subject in current[section] else ["is gone"]
        )
    ]


def test_the_interface_holds_that_of_every_release():
    current = describe()
    faults = [
        f"{path.stem}: {fault}"
        for path in RELEASES
        for fault in breaks(json.loads(path.read_text()), current)
    ]
    assert RELEASES
    assert not faults, "\n".join(faults)


X, K, REST = "X: positional or keyword", "k=10: keyword-only", "options: variadic keyword"


@pytest.mark.parametrize(
    ("section", "old", "new", "is_kept"),
    [
        ("names", ["a", "c"], ["a", "b", "c"], True),
        ("names", ["a", "c"], ["a"], False),
        ("names", ["a"], None, False),
        ("columns", ["a", "b"], ["a", "b", "c"], True),
        ("columns", ["a", "b"], ["a", "c", "b"], False),
        ("parameters", [X, REST], [X, K, REST], True),
        ("parameters", [X, REST], [X], False),
        ("parameters", [X, K], [K, X], False),
        ("parameters", [X, K], [X, "k=5: keyword-only"], False),
        ("parameters", [X], ["X: keyword-only"], False),
        ("parameters", [X], [X, "k: keyword-only"], False),
    ],
)
def test_only_additions_pass(section, old, new, is_kept):
    empty = {name: {} for name in CHECKS}
    current = empty if new is None else empty | {section: {"f": new}}
    assert (not breaks(empty | {section: {"f": old}}, current)) == is_kept
