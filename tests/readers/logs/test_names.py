import re

import pytest

from shotstats import compare, summary
from shotstats.design.notes import Note


@pytest.mark.parametrize(
    ("provider", "brief"),
    [
        ("file:///home/me/ask.py:call", "ask.py:call"),
        ("python:/home/me/ask.py", "python:ask.py"),
        ("exec: python /home/me/ask.py", "exec: python ask.py"),
        ("openai:chat:org/model", "openai:chat:org/model"),
    ],
)
def test_providers_lose_their_folders(write, read, provider, brief):
    row = {"testIdx": 0, "promptIdx": 0, "success": True, "provider": {"id": provider}}
    found = read(write("a.jsonl", [row | {"prompt": {"label": "mine: /home/me/a.txt: Say it"}}]))
    assert found.frame.loc[0, ["model", "wording"]].tolist() == [brief, "mine: a.txt"]


def test_local_models_are_told_apart_by_as_few_folders_as_it_takes(write):
    for n, model in enumerate(["/home/me/sft/final", "/home/me/dpo/final", "/home/me/base"]):
        time = f"2025-01-01T00-00-0{n}.1"
        results = {"results": {"t": {}}, "config": {"model_args": f"pretrained={model}"}}
        write(f"results_{time}.json", results)
        rows = [{"doc_id": i, "doc": i, "resps": [], "acc": i % 2} for i in range(4)]
        folder = write(f"samples_t_{time}.jsonl", rows).parent
    for baseline in ("base", "/home/me/base"):
        result = compare(folder, baseline=baseline)
        assert set(result.to_frame()["level"]) == {"sft/final", "dpo/final"}
        assert "/home/me" not in result.to_json()


def test_prompts_are_not_their_own_names(write, read):
    texts = ["Secret one {{x}}", "Secret two", "Secret three", "Secret four", "Secret five"]
    labels = [*texts[:2], *(f"/home/me/ask.txt: {text}" for text in texts[2:4]), "polite"]
    files = []
    for order in (range(5), range(4, -1, -1)):
        prompts = [{"raw": texts[n], "label": labels[n], "provider": "m"} for n in order]
        rows = [
            {"testIdx": t, "promptIdx": c, "success": t < n, "prompt": {}, "vars": {"x": t}}
            for c, n in enumerate(order)
            for t in range(4)
        ]
        files.append(write(f"{order[0]}.json", {"results": rows, "prompts": prompts}))
    rows = summary(*files).to_frame().set_index("level")["estimate"]
    wanted = ["prompt 1", "prompt 2", "ask.txt", "ask.txt (2)", "polite"]
    assert rows.to_dict() == {name: n / 4 for n, name in enumerate(wanted)}
    shared = [note.shareable() for note in read(*files).table.notes if isinstance(note, Note)]
    assert not re.search("Secret|/home", " ".join(shared))
    assert compare(files[0], baseline=texts[0]).to_frame()["baseline"][0] == "prompt 1"


def test_items_named_by_their_text_or_path_are_hashed(write, read):
    ids = ["q 1", "Is my card 4111 valid?", "/home/me/a/x.png", "/home/me/b/x.png"]
    samples = [{"id": i, "input": i, "scores": {"match": {"value": "C"}}} for i in ids]
    log = {"eval": {"task": "t", "model": "hf//home/me/ckpt"}, "samples": samples}
    found = read(write("a.json", log))
    assert found.frame["item"].str.fullmatch(r"q 1|i\w{12}|x\.png \w{8}").all()
    assert found.frame["item"].is_unique
    assert found.means == {"hf/ckpt": 1}
