import json
import tarfile
from pathlib import Path

import pytest

from shotstats.commands.inputs import prepare


@pytest.fixture(scope="session")
def real(tmp_path_factory):
    """Logs that lm-eval 0.4.13, Inspect 0.3.299 and promptfoo 0.126 wrote for logs/recipes."""
    folder = tmp_path_factory.mktemp("real")
    with tarfile.open(Path(__file__).parent / "logs" / "real_logs.tar.xz") as archive:
        for member in archive:
            if member.isfile():
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


@pytest.fixture
def write(tmp_path):
    """Write text, bytes, or records (as lines if the name ends in .jsonl); return the path."""

    def call(name, content):
        if isinstance(content, list) and name.endswith(".jsonl"):
            content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in content)
        elif isinstance(content, list | dict):
            content = json.dumps(content, indent=1)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return call


@pytest.fixture
def read():
    """Prepare inputs; return their frame, question, notes and caveats, and each level's mean."""

    class Read:
        def __init__(self, *tables, **options):
            inputs = prepare(tables, **options)
            self.table, self.frame = inputs.table, inputs.table.frame
            self.question = inputs.question
            self.notes = " ".join(map(str, self.table.notes))
            self.caveats = " ".join(map(str, self.table.caveats))

        @property
        def means(self):
            levels = self.frame.groupby(self.question.factor)[self.question.outcome]
            return levels.mean().to_dict()

    return Read


@pytest.fixture(scope="session")
def cases():
    """Small files, each of a kind that is easily misread."""
    return Path(__file__).parent / "cases"
