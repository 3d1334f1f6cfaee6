import inspect
import pydoc

import pandas as pd
import pytest

import shotstats
from shotstats import ShotstatsError

COMMANDS = [name for name in shotstats.__all__ if hasattr(getattr(shotstats, name), "declared")]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_documented_in_python_and_on_the_command_line(name, cli):
    function = getattr(shotstats, name)
    printed, manual = cli(name, "--help").out, pydoc.render_doc(function, renderer=pydoc.plaintext)
    for option in inspect.signature(function).parameters.values():
        assert f"\n    {option.name}\n        " in manual
        if option.kind is option.KEYWORD_ONLY and option.name not in ("declare", "backends"):
            assert f"--{option.name.replace('_', '-')}" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factor": ["wording", "model"]}, "factor takes one value, not a list"),
        ({"baseline": {"a"}}, "baseline takes one value, not a set"),
        ({"column": "set=seed"}, "column takes a dictionary"),
        ({"basline": "a"}, "Did you mean 'baseline'"),
    ],
)
def test_an_option_of_the_wrong_shape_is_named(options, message):
    with pytest.raises(ShotstatsError, match=message):
        shotstats.compare(pd.DataFrame({"wording": ["a", "b"], "correct": [0, 1]}), **options)
