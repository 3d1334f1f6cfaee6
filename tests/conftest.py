import os
from pathlib import Path
from types import SimpleNamespace

import pytest
import tomlkit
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


@pytest.fixture
def no_quarto(monkeypatch):
    """Skip the pages and the figures' PDF files, where a test reads only a report's others."""
    from shotstats.reports.figures.saving import figure_files
    from shotstats.reports.publish import rendering

    monkeypatch.setattr(rendering, "figure_files", lambda plot: figure_files(plot, kinds=["svg"]))
    monkeypatch.setattr(rendering, "find_quarto", lambda: None)
    monkeypatch.setattr(rendering, "_render", lambda quarto, files, page: files["report.qmd"])


@pytest.fixture(scope="session")
def make_model(tmp_path_factory):
    """Save a small random model of some architecture, with GPT-2's tokenizer."""

    def make(kind="gpt2", seed=0, **sizes):
        import torch
        from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

        small = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
        ids = {"vocab_size": 50257, "bos_token_id": 50256, "eos_token_id": 50256}
        config = AutoConfig.for_model(kind, **small | ids | {"initializer_range": 0.3} | sizes)
        torch.manual_seed(seed)
        folder = tmp_path_factory.mktemp("model") / kind
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        AutoTokenizer.from_pretrained("openai-community/gpt2").save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def small_model(make_model):
    return make_model()


@pytest.fixture
def keywords():
    """A back end in a few lines. It finds the mood's word, if the prompt asks it to classify."""
    from shotstats.scoring.backend import Backend

    class Keywords(Backend):
        name, version = "keywords", "1"

        def run(self, batches):
            for batch in batches:
                told = "Classify" in batch.prefix.text
                for key, query in batch.queries.items():
                    guess = " positive" if told and "fine" in query.text else " negative"
                    scores = [-0.2 if label == guess else -2.0 for label in query.labels]
                    yield batch.done({key: scores or f"{guess}\nmore"})

    return Keywords()


@pytest.fixture
def answering():
    """Make a back end of a function of a batch and a query. It keeps what it was ``asked``."""
    from shotstats.scoring.backend import Backend

    class Answering(Backend):
        name, version = "answering", "1"

        def __init__(self, function):
            self.function, self.asked = function, []

        def run(self, batches):
            for batch in batches:
                self.asked += [(batch, query) for query in batch.queries.values()]
                yield batch.done({k: self.function(batch, q) for k, q in batch.queries.items()})

    return Answering


@pytest.fixture
def write_study(tmp_path):
    """Write a small study and its data. Keywords replace keys of its tables; None removes one."""
    moods = ["dull", "fine"]
    for name, count in ("items", 12), ("examples", 16):
        rows = [
            f"{name} {'so ' * (n % 5)}{moods[n % 2]} {n},{n % 2},g{n % 3}" for n in range(count)
        ]
        (tmp_path / f"{name}.csv").write_text("\n".join(["text,label,genre", *rows]))

    def write(model="openai-community/gpt2", name="study.toml", **changes):
        study = {
            "models": [str(model)],
            "data": {"items": "items.csv", "examples": "examples.csv"},
            "prompt": {
                "template": "Review: {text}\nSentiment: {label}",
                "labels": {"0": "negative", "1": "positive"},
            },
            "wordings": {"plain": "Classify each review.", "none": ""},
            "design": {"shots": 2, "sets": 3, "orders": 1},
        }
        for key, change in changes.items():
            if isinstance(change, dict):
                merged = study.get(key, {}) | change
                change = {inner: value for inner, value in merged.items() if value is not None}
            study[key] = change
        path = tmp_path / name
        path.write_text(tomlkit.dumps(study), encoding="utf-8")
        return path

    return write
