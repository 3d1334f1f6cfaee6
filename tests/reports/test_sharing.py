"""Private text is planted in every kind of input, and sought in every file of the report."""

import json
import re
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from pypdf import PdfReader

import shotstats
from shotstats.readers.names import without_folders
from shotstats.reports.figures.saving import figure_files
from shotstats.reports.publish import rendering

#: Every piece of private text holds this word, and so does the folder that the inputs are in.
CANARY = "canary"


@pytest.fixture
def home(tmp_path):
    (tmp_path / CANARY).mkdir()
    return tmp_path / CANARY


@pytest.fixture
def report(tmp_path, no_quarto, monkeypatch):
    """Write a report; return its answer, and the lines of its files that hold a private word."""

    def call(*tables, private=CANARY, drawn=False, **options):
        monkeypatch.setattr(rendering, "figure_files", figure_files if drawn else words_in)
        folder = tmp_path / "report"
        answer = shotstats.report(*tables, output=folder, **options)
        texts = {path.name: text_of(path) for path in folder.rglob("*") if path.is_file()}
        assert {Path(name).suffix for name in texts} >= {".qmd", ".json", ".svg", ".csv", ".tex"}
        pattern = rf"(?i).{{0,60}}(?:{private}|{re.escape(str(tmp_path))}).{{0,30}}"
        return answer, [(name, hit) for name in texts for hit in re.findall(pattern, texts[name])]

    return call


def words_in(plot):
    """Stands in for a figure's files, which take most of a report's time."""
    figure = Figure()
    for draw in plot.panels:
        draw(figure.add_subplot())
    return {"svg": "\n".join(text.get_text() for text in figure.findobj(Text)).encode()}


def text_of(path):
    if path.read_bytes().startswith(b"%PDF"):
        return "\n".join(page.extract_text() for page in PdfReader(path).pages)
    return re.sub(r'd="[^"]*"', "", path.read_text("utf-8"))  # without an SVG's outlines


def planted():
    """Two models in like-named folders, on sets and items that go by their text."""
    models = [f"https://{CANARY}.org/a/last", rf"tuned[C:\Users\{CANARY} Lee\b\last]"]
    names = ["model", "set", "order", "item"]
    frame = pd.MultiIndex.from_product([models, range(4), range(6), range(20)], names=names)
    frame = frame.to_frame(index=False)
    item, right = frame["item"], np.random.default_rng(0).random(len(frame)) < 0.7
    gold = f"{CANARY} answer " + item.astype(str)
    return frame.assign(
        set=f"A {CANARY} example, no. " + frame["set"].astype(str),
        order=f"{CANARY} first " + frame["order"].astype(str),
        item=f"Is {CANARY} item " + item.astype(str) + " fine?",
        email=[f"{CANARY}{n % 2}@example.org" for n in item],
        team=np.where(item < 10, "north", "south"),
        gold=gold,
        output=gold.where(right, " " + gold + f"\nQuestion: more {CANARY}"),
        correct=1 * right,
    )


def test_nothing_private_comes_from_a_table(home, report):
    frame = planted()
    frame.loc[0, "correct"] = None
    frame.to_csv(home / "table.csv", index=False)
    options = {"factor": "model", "baseline": frame["model"][0]}
    answer, leaks = report(home / "table.csv", private=f"{CANARY}|north", drawn=True, **options)
    assert leaks == []
    (row,), (same,) = (
        each.to_dict()["comparisons"]
        for each in (answer, shotstats.compare(home / "table.csv", **options))
    )
    assert row == same | {"baseline": "last", "level": "tuned[last]"}
    assert list(answer.to_dict()["details"][0]["set_differences"]) == ["1", "2", "3", "4"]
    assert f"The report calls {frame['model'][0]} 'last'." in answer.notes


def test_a_named_column_is_shown_and_text_on_request_but_never_a_folder(report):
    frame = planted().query("order.str.endswith('0')").rename(columns={"model": "wording"})
    options = {"baseline": frame["wording"][0], "strata": "team"}
    _, found = report(frame, private=f"{CANARY}|north", **options)
    assert {name for name, _ in found} >= {"subgroups.csv", "report.qmd"}
    assert CANARY not in str(found)
    _, found = report(frame, include_text=True, **options)
    for text in (f"{CANARY}0@example", f"{CANARY} item", f"{CANARY} example", f"{CANARY} answer"):
        assert text in str(found)
    assert not re.search("home|Users", str(found))


def test_nothing_private_comes_from_files_that_are_named_by_their_paths(home, report):
    paths = [home / side / "same" / "scores.csv" for side in ("old", "new")]
    for path, (_, rows) in zip(paths, planted().groupby("model"), strict=True):
        path.parent.mkdir(parents=True)
        rows[["model", "item", "correct"]][:20].to_csv(path, index=False)
    assert report(*paths, factor="wording", baseline=str(paths[0]))[1] == []


@pytest.mark.parametrize(
    ("name", "column", "listed"),
    [("phone", {}, False), ("phone", {"item": "phone"}, True), ("id", {}, True)],
)
def test_numbers_that_could_be_anyones_are_listed_only_as_ids(report, name, column, listed):
    frame = pd.MultiIndex.from_product(
        [["a", "b"], range(3), range(55501230, 55501240)], names=["wording", "set", name]
    ).to_frame(index=False)
    frame["correct"] = np.random.default_rng(0).integers(2, size=len(frame))
    _, found = report(frame, private="55501", baseline="a", column=column)
    assert bool(found) == listed


def test_a_note_does_not_name_the_folder_that_a_file_lies_in(home, report):
    rows = [
        {"doc_id": n, "doc": {}, "resps": [], "metrics": ["acc"], "acc": n % 2} for n in range(9)
    ]
    path = home / "samples_sums_2027-01-02T10-00-00.000000.jsonl"
    path.write_text("\n".join(json.dumps(row | {"filtered_resps": []}) for row in rows))
    answer, leaks = report(path)
    assert "No results file" in " ".join(answer.notes)
    assert leaks == []


def test_nothing_private_comes_from_a_run(home, report, write_study, small_model):
    rows = [f"{CANARY} text {n},{n % 2},{CANARY}{n % 3 % 2}@example.org" for n in range(32)]
    for name, own in ("items", rows[:20]), ("examples", rows[20:]):
        (home / f"{name}.csv").write_text("\n".join(["text,label,email", *own]))
    (home / "my-model").symlink_to(small_model)
    data = {role: str(home / f"{role}.csv") for role in ("items", "examples")}
    shotstats.score(write_study(home / "my-model", data=data), home / "run")
    manifest = json.loads((home / "run/manifest.json").read_text())
    manifest["timings"][0]["where"] = f"tcp://{CANARY}.example:8786"
    for model in manifest["models"].values():
        model["self_check"]["problem"] = f"no room in {home}/cache"
    (home / "run/manifest.json").write_text(json.dumps(manifest))
    answer, leaks = report(home / "run", private=f"{CANARY}|{re.escape(str(small_model.parent))}")
    assert leaks == []
    assert answer.result.withheld == ["email"]


@pytest.mark.parametrize(
    ("inputs", "swaps", "options"),
    [
        (
            ["lm_eval/drawn"],
            {"openai-community/gpt2": f"/home/{CANARY}/gpt2", " the ": f" {CANARY} "},
            {"factor": "task", "baseline": "reviews_plain"},
        ),
        (
            ["lm_eval/filters"],
            {"openai-community/gpt2": f"/home/{CANARY}/gpt2", "positive": CANARY},
            {"factor": "filter", "baseline": "as-written"},
        ),
        (
            ["promptfoo/results.json"],
            {
                '"echo"': f'"file:///home/{CANARY}/provider.py"',
                '"long"': f'"/home/{CANARY}/long.txt: Name it"',
                "Lima": f"{CANARY}@example.org",
                "Peru": CANARY,
            },
            {"baseline": "short"},
        ),
        (
            ["inspect/chatty"],
            {"mockllm/model": f"hf//home/{CANARY}/m", "sum-": f"{CANARY} ", "It is": CANARY},
            {},
        ),
    ],
    ids=["lm-eval", "lm-eval's answers", "promptfoo", "Inspect"],
)
def test_nothing_private_comes_from_another_tools_logs(home, report, inputs, swaps, options):
    swapped = set()
    with tarfile.open(Path(__file__).parents[1] / "readers/logs/real_logs.tar.xz") as archive:
        for member in archive:
            if member.isfile() and member.name.removeprefix("./").startswith(tuple(inputs)):
                text = archive.extractfile(member).read().decode()
                for old, new in swaps.items():
                    swapped |= {old} if old in text else set()
                    text = text.replace(old, new)
                (home / member.name).parent.mkdir(parents=True, exist_ok=True)
                (home / member.name).write_text(text, "utf-8")
    assert swapped == set(swaps)
    assert report(*(home / name for name in inputs), **options)[1] == []


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("/home/ann/ckpt", "ckpt"),
        ("/home/ann/ckpt/", "ckpt/"),
        ("in /home/ann, not /Users/bo/", "in /home, not /Users"),
        ("/Users/Ann O'Lee/My runs (old)/2027-01-02T10:00/.x/a b.csv", "a b.csv"),
        (r"C:\Users\Ann Lee\a.csv", "a.csv"),
        (r"'C:\\Users\\ann\\a.csv'", "'a.csv'"),
        ("d:/ann/a.csv", "a.csv"),
        (r"\\server\ann\a.csv", "a.csv"),
        ("~/ann/a", "a"),
        ("~ann/a", "a"),
        ("../../ann/a", "a"),
        ("hf//home/ann/m", "hf/m"),
        ("python:/home/ann/p.py:call", "python:p.py:call"),
        ("file:///home/ann/p.txt: Say yes/no", "p.txt: Say yes/no"),
        ("pretrained=/home/ann/m,peft=/home/ann/n", "pretrained=m,peft=n"),
        ("'/home/ann/a', '/home/bo/b' and /home/cy/c", "'a', 'b' and c"),
        ("/home/ann/a.csv has org/m, '/home/bo/b' org/n", "a.csv has org/m, 'b' org/n"),
        ("__home__ann__ckpt", "ckpt"),
        ("https://ann:key@10.0.0.5:8000/v1/chat?key=x", "chat"),
        ("tcp://10.0.0.5:8786", "tcp://…"),
        *(
            (text, text)
            for text in (
                *("org/model", "accounts/org/models/m", "org__model", "__bold__", "yes / no / 3/4"),
                *("/think or /no_think", "<s>a</s>b</s>", r"Q:\nA:\n", r"A:\n\nB", "{a}/{b}/c"),
            )
        ),
    ],
)
def test_a_path_is_cut_to_its_last_part_and_other_text_is_left(text, short):
    assert without_folders(text) == short
