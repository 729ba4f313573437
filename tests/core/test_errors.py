"""Messages hold their options as data, and each front end spells them."""

import pickle

import pytest

from unbend.core.devices import CPU
from unbend.core.errors import (
    Ambiguous,
    InputError,
    Message,
    Option,
    UnbendWarning,
    holding_notices,
    keeping_notices,
    notify,
    spell,
)
from unbend.core.running import check_resources


@pytest.mark.parametrize(
    ("option", "python", "command"),
    [
        (Option("id"), "id=", "--id"),
        (CPU, "device='cpu'", "--device cpu"),
        (Option("seed", 0), "seed=0", "--seed 0"),
        (Option("columns", ["a", "b"]), "columns=['a', 'b']", "--columns a --columns b"),
    ],
)
def test_an_option_has_two_spellings(option, python, command):
    message = Message("Use ", option, ".")
    assert (message, message.for_command_line()) == (f"Use {python}.", f"Use {command}.")


def test_values_are_never_parsed():
    message = spell("{} is in {exclude}; use {kind:table}.", "{id} --id device='cpu'")
    assert message == "{id} --id device='cpu' is in exclude=; use kind='table'."
    assert message.for_command_line() == "{id} --id device='cpu' is in --exclude; use --kind table."


def test_a_wrapped_error_keeps_its_options():
    error = InputError("In a.csv: ", InputError(spell("Set {} or {id}.", CPU)), " Sorry.")
    assert str(error) == "In a.csv: Set device='cpu' or id=. Sorry."
    assert error.options == (CPU, Option("id"))
    assert str(InputError("In a.csv: ", OSError(2, "Gone"))) == "In a.csv: [Errno 2] Gone"


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize(
    "error",
    [
        InputError(spell("Set {} or {id}.", CPU), row=3),
        Ambiguous("It is square.", spell("Use {kind:table}."), kind="table"),
        UnbendWarning(Message("Took ", CPU)),
    ],
)
def test_pickling_loses_nothing(error, protocol):
    again = pickle.loads(pickle.dumps(error, protocol))
    assert (type(again), str(again), vars(again)) == (type(error), str(error), vars(error))
    assert Message(again).parts == Message(error).parts


def test_notices_can_be_kept_or_held():
    with pytest.warns(UnbendWarning) as issued, keeping_notices() as kept:
        notify("Took ", CPU, ".")
        with holding_notices() as held:
            notify("Not issued.")
    assert kept == [str(one.message) for one in issued] == ["Took device='cpu'."]
    assert Message(issued[0].message).for_command_line() == "Took --device cpu."
    assert held == ["Not issued."]


@pytest.mark.parametrize("device", ["tpu", None])
def test_an_unknown_device_is_quoted(device):
    with pytest.raises(InputError, match=f"^device={device!r} is not available"):
        check_resources(1, device)
