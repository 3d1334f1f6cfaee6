import io
import json
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotstats import ShotstatsError
from shotstats.readers.logs import stream

values = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.integers() | st.text(max_size=30),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
)


def records(text):
    return list(stream.JsonStream(io.StringIO(text), Path("log")).records())


@given(st.lists(values, max_size=5), st.integers(1, 40), st.sampled_from([None, 2]))
def test_any_chunk_size_gives_what_the_json_module_gives(content, chunk, indent):
    with patch.object(stream, "_CHUNK", chunk):
        assert records(json.dumps(content, indent=indent)) == content


@given(st.lists(values, min_size=1, max_size=3), st.data())
def test_an_array_cut_anywhere_is_refused(content, data):
    text = json.dumps(content)
    with pytest.raises(ShotstatsError, match="truncated"):
        records(text[: data.draw(st.integers(1, len(text) - 1))])


def test_an_oversized_record_is_refused(monkeypatch):
    monkeypatch.setattr(stream, "MAX_RECORD", 2**21)
    with pytest.raises(ShotstatsError, match=r"line 2: .*limit of 2 MiB"):
        records('{}\n{"a": "' + "x" * 2**22 + '"}')
