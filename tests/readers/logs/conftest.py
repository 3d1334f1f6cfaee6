from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def cases():
    """Small model-written logs, each of which stands for a kind of fault."""
    return Path(__file__).parent / "cases"
