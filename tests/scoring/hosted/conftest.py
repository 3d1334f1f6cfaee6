import os

import pytest
import tomlkit

from benchmarks.scoring.chat_mock import ChatMock, completion
from shotstats.scoring.hosted import pace


@pytest.fixture(autouse=True)
def _no_real_provider(monkeypatch):
    for name in list(os.environ):
        if name.startswith("OPENAI_") or name.endswith(("_API_KEY", "_BASE_URL")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(pace, "FIRST_WAIT", 0.002)


@pytest.fixture
def sorter():
    """Replies rightly if it is told to be careful, and otherwise always says "billing"."""

    def answer(body):
        system, ticket = (message["content"] for message in body["messages"])
        return completion("**Bug**." if "careful" in system and "crash" in ticket else "billing")

    return answer


@pytest.fixture
def serve(monkeypatch, sorter):
    """Start a mock, as the server of a provider."""
    mocks = []

    def start(answer=sorter, provider="MOCK"):
        mocks.append(ChatMock(answer))
        monkeypatch.setenv(f"{provider}_BASE_URL", mocks[-1].address)
        return mocks[-1]

    yield start
    for mock in mocks:
        mock.shutdown()
        mock.server_close()


@pytest.fixture
def tickets(tmp_path):
    """Write a study of two system prompts. Its file is sorted, with the bugs last."""

    def write(n=10, **changes):
        rows = [f"refund {i},billing" if i < n / 2 else f"crash {i},bug" for i in range(n)]
        (tmp_path / "tickets.csv").write_text("\n".join(["text,label", *rows]))
        study = {
            "models": ["mock:m"],
            "data": {"items": "tickets.csv"},
            "prompt": {
                "template": "{text}\n{label}",
                "labels": ["billing", "bug"],
                "chat": "turns",
            },
            "wordings": {"a": {"system": "Sort it."}, "b": {"system": "Be careful."}},
        }
        (tmp_path / "study.toml").write_text(tomlkit.dumps(study | changes))
        return tmp_path / "study.toml"

    return write


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"
