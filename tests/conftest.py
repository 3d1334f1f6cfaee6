import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from shotstats.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of outside data sets, which the project does not ship."""
    folder = os.environ.get("SHOTSTATS_TEST_DATA")
    if not folder:
        pytest.skip("SHOTSTATS_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def cli(capsys):
    """Run a command in this process; return its status, out and err."""

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
