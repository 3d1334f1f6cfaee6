"""A real server, `transformers serve`, against our own back end on the same weights."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from transformers import AutoTokenizer

import shotstats


@pytest.fixture
def served(make_model, monkeypatch):
    model = make_model()
    tokenizer = AutoTokenizer.from_pretrained(model)
    tokenizer.chat_template = (
        "{% for m in messages %}{{ m.role }}:\n{{ m.content }}<|endoftext|>{% endfor %}"
        "{% if add_generation_prompt %}{{ 'assistant:\\n' }}{% endif %}"
    )
    tokenizer.save_pretrained(model)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", model, "--device", "cpu"]
    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)]) as process:
        try:
            for _ in range(1800):
                assert process.poll() is None
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            monkeypatch.setenv("LOCAL_BASE_URL", f"http://127.0.0.1:{port}/v1")
            yield model
        finally:
            process.terminate()


def test_a_served_model_gives_the_answers_of_the_local_one(served, write_study, run, no_quarto):
    study = write_study(
        models=[str(served), f"local:{served}"],
        data={"answer": "genre"},
        prompt={"labels": None, "chat": "turns", "system": "Be brief."},
        design={"sets": 2, "items": 4},
        generation={"max_tokens": 6},
    )
    shotstats.run(study, run)
    frame = shotstats.score(study, run).result.table().frame
    local, hosted = (own for _, own in frame.groupby("model"))
    assert local["output"].nunique() > 4
    assert hosted["output"].str.strip().tolist() == local["output"].str.strip().tolist()
    assert hosted["input_tokens"].gt(20).all()
    assert str(served.parent) not in (run / "report.qmd").read_text(encoding="utf-8")
