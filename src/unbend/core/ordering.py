"""The order in which a person would list names."""

import re


def natural_order(label: object) -> list[str | int]:
    """Sorts "week 2" before "week 10"."""
    parts = re.split("([0-9]+)", str(label).casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]
