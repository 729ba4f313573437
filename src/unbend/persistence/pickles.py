"""What an estimator's pickle holds: the same record as a file, and the format's version."""

from typing import Any

from unbend.core.errors import InputError
from unbend.persistence import VERSION
from unbend.persistence.records import FAULTS, Nested, Scope
from unbend.persistence.schema import PARTS
from unbend.persistence.upgrade import upgraded_pickle


def state_of(attributes: dict[str, Any], fitted: Any) -> dict[str, Any]:
    """`attributes` are those that no fit has set. `fitted` is a map, a preparation or None."""
    record = None if fitted is None else Nested().dump(fitted, PARTS)
    return {"unbend_format": VERSION, "attributes": attributes, "fitted": record}


def from_state(state: dict[str, Any], name: str) -> tuple[dict[str, Any], Any]:
    """The arguments of `state_of` again, for the estimator class of that name."""
    if (version := state.get("unbend_format", 1)) > VERSION:
        raise InputError(f"This {name} was pickled in format version {version}. Upgrade unbend.")
    try:
        state = upgraded_pickle(state, name) if version == 1 else state
        record = state["fitted"]
        return state["attributes"], record and Nested().load(record, Scope(PARTS), "")
    except FAULTS as error:
        raise InputError(f"The pickled {name} is damaged ({error}). Fit it anew.") from error
