"""Reading what a command printed."""

import io

import pandas as pd


def coordinates(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False, na_values=[""])


def axes(frame):
    return frame.filter(regex=r"^axis_\d+$").to_numpy()


def refusal(result):
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr.splitlines()[-1]
