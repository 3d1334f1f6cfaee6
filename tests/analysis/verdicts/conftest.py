import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

LME4 = Path(__file__).parent / "lme4"


@pytest.fixture(scope="session")
def study():
    """Three wordings by 8 sets by 3 orders by 24 items, simulated by lme4/make.R."""
    return pd.read_csv(LME4 / "study.csv")


@pytest.fixture(scope="session")
def lme4():
    return json.loads((LME4 / "fits.json").read_text())


@pytest.fixture(scope="session")
def table():
    """Make a long table from an array for each wording, with the axes named."""

    def make(axes, **wordings):
        parts = []
        for name, values in wordings.items():
            values = np.asarray(values, dtype=float)
            index = dict(zip(axes.split(), np.indices(values.shape), strict=True))
            columns = {axis: codes.ravel() for axis, codes in index.items()}
            parts.append(pd.DataFrame({"wording": name, **columns, "correct": values.ravel()}))
        return pd.concat(parts, ignore_index=True)

    return make
