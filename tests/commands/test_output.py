import json
import math

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from shotstats.commands.output import Output

cells = st.tuples(st.floats(), st.none() | st.integers(0, 9), st.none() | st.text(), st.booleans())


@given(st.lists(cells, max_size=4))
def test_json_holds_every_cell_and_null_for_what_is_undefined(rows):
    types = {"estimate": float, "sets": "Int64", "level": "str", "rough": bool}
    frame = pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)
    frame["ends"] = pd.Series([(1.0, math.inf)] * len(rows), dtype=object)
    output = Output(result=None, key="rows", rows=frame, extra={"alpha": 0.05})
    expected = [
        dict(zip(frame, [x if math.isfinite(x) else None, *rest, [1.0, None]], strict=True))
        for x, *rest in rows
    ]
    assert json.loads(output.to_json()) == {"rows": expected, "alpha": 0.05, "notes": []}
