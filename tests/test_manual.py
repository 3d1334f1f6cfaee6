"""The manual's commands and code, run as they are printed, and its links.

Each page runs from top to bottom in a folder of its own, which holds the files that the manual
takes a reader to have. A `toml` block is added to the file that its first line names. In shown
output, `...` stands for any text.
"""

import doctest
import importlib.util
import itertools
import os
import re
import shlex
import shutil
import subprocess
import tarfile
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomlkit

import shotstats
from benchmarks.scoring.chat_mock import ChatMock, completion
from shotstats.cli import make_app
from shotstats.study.file import EXAMPLES

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
HUB_MODEL = re.compile(r"openai-community/[\w-]+|HuggingFaceTB/[\w-]+")
SMALL = {"items": 20, "orders": 1, "margin": 0.4}
NUMBER = re.compile(r"[+−]?\d[\d.,]*")


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def text_of(page):
    return page.read_text(encoding="utf-8")


def tables():
    """Simulated results, in each shape that the guides read."""
    rng = np.random.default_rng(0)

    def crossed(wordings=("current", "new"), **counts):
        cells = itertools.product(wordings, *map(range, counts.values()))
        rows = pd.DataFrame(cells, columns=["wording", *counts])
        chance = np.where(rows["wording"] == wordings[0], 0.55, 0.8)
        return rows.assign(correct=(rng.random(len(rows)) < chance).astype(int))

    results, plain = crossed(set=10, item=40), crossed(item=200)
    right, either = plain.pop("correct"), rng.integers(2, size=400)
    theirs = {"wording": "variant", "set": "seed", "correct": "score"}
    teams = ["billing", "bug"] * 10
    return {
        "results.csv": results.assign(length=np.where(results["item"] % 2, "short", "long")),
        "scores.xlsx": crossed(("A", "B"), set=3, item=10).rename(columns=theirs),
        "before.csv": crossed(["old"], item=40).drop(columns="wording"),
        "after.csv": crossed(["new"], item=40).drop(columns="wording"),
        "accuracies.csv": pd.DataFrame({"small": either[:200], "large": either[200:]}),
        "tasks.csv": crossed(task=3, item=30),
        "personas.csv": crossed(persona=5, item=20),
        "graded.csv": plain.assign(
            judge_score=right | either, human_score=right.where(plain["item"] % 4 == 0)
        ),
        "judged.csv": plain.assign(hallucinated=1 - right, answered=either),
        "votes.csv": crossed(("A", "B"), item=40).rename(columns={"correct": "win"}),
        "answers.csv": pd.DataFrame(
            {"output": [" yes", "12", "no"], "gold": ["yes", "12.5", "no"]}
        ),
        "tickets.xlsx": pd.DataFrame(
            {
                "text": [f"Ticket {n} is about {team}." for n, team in enumerate(teams)],
                "label": teams,
            }
        ),
    }


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, rows in tables().items():
        (rows.to_excel if name.endswith(".xlsx") else rows.to_csv)(folder / name, index=False)
    (folder / "a.txt").write_text("Reply with billing or bug.")
    (folder / "b.txt").write_text("Read the ticket with care. Reply with billing or bug.")
    pd.read_csv(EXAMPLES / "reviews/items.csv")[::17].to_csv(folder / "reviews.csv", index=False)
    shutil.copy(EXAMPLES / "reviews/examples.csv", folder)
    questions = pd.read_json(EXAMPLES / "choices/items.jsonl", lines=True)[:12]
    questions.to_json(folder / "questions.jsonl", orient="records", lines=True)
    with tarfile.open(ROOT / "tests/readers/logs/real_logs.tar.xz") as logs:
        logs.extractall(folder, filter="data")
    return folder


@pytest.fixture
def server(monkeypatch):
    """The address of the only server that the manual's hosted models can reach."""

    def answer(body):
        system, ticket = (message["content"] for message in body["messages"])
        return completion("bug" if "care" in system and "bug" in ticket else "billing")

    mock = ChatMock(answer)
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "LOCAL_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_BASE_URL", mock.address)
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-for-the-mock")
    yield mock.address
    mock.shutdown()
    mock.server_close()


class Reader:
    """Does what a page says, with a small model, few items and a wide margin in each study."""

    def __init__(self, request):
        self.fixture, self.names, self.progress = request.getfixturevalue, {}, ""

    def small(self, text):
        text = HUB_MODEL.sub(lambda _: str(self.fixture("small_model")), text)
        for key, value in SMALL.items():
            text = re.sub(rf"(?m)^{key} = [\d.]+", f"{key} = {value}", text)
        return text

    def run(self, line):
        """Run a line of a shell, and return what it printed."""
        program, *arguments = shlex.split(line, comments=True)
        if program == "export":
            name, _ = arguments[0].split("=")
            assert name.endswith("_BASE_URL")
            return self.fixture("monkeypatch").setenv(name, self.fixture("server"))
        if program == "make":  # its targets install, and run these tests
            return subprocess.check_output(["make", "--dry-run", *arguments], cwd=ROOT, text=True)
        assert program == "shotstats"
        for study in (Path(each) for each in arguments if each.endswith(".toml")):
            if study.exists():
                study.write_text(self.small(text_of(study)), encoding="utf-8")
        done = self.fixture("cli")(*arguments)
        assert done.status == 0, f"{line}\n{done.out}{done.err}"
        self.progress = done.err
        return done.out

    def sh(self, block):
        for line in block.replace("\\\n", "").splitlines():
            self.run(line)

    def console(self, block):
        for line, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            printed = self.run(line)
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed

    def text(self, block):
        """A real model's progress has the form of the small model's, with other numbers."""

        def form(line):
            return re.sub(r"^[^,]*| (equivalent|better|worse)", "", NUMBER.sub("0", line))

        assert {*map(form, block.splitlines())} <= {*map(form, self.progress.splitlines())}

    def toml(self, block):
        study = Path(re.match(r"# (\S+\.toml)\n", block)[1])
        tables = tomllib.loads(text_of(study)) if study.exists() else {}
        study.write_text(tomlkit.dumps(tables | tomllib.loads(block)), encoding="utf-8")

    def python(self, block):
        exec(self.small(block), self.names)

    def pycon(self, block):
        examples = doctest.DocTestParser().get_doctest(block, self.names, "the page", None, 0)
        assert not doctest.DocTestRunner().run(examples).failed


@each_of([page for page in PAGES if BLOCK.search(text_of(page))])
def test_every_block_runs_and_prints_what_is_shown(page, files, server, tmp_path, request):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    request.getfixturevalue("monkeypatch").chdir(tmp_path)
    if page != README:
        request.getfixturevalue("no_quarto")
    reader = Reader(request)
    for language, block in BLOCK.findall(text_of(page)):
        getattr(reader, language)(block)
    if page == README:
        assert (tmp_path / "demo/report/report.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("name", ["gpt2-medium", "smollm2"])
def test_the_finding_is_what_the_bundled_predictions_show(name):
    def shown(page):
        return " ".join(text_of(page).split()).replace("−", "-")

    table, page = EXAMPLES / f"politeness/{name}.parquet", ROOT / "docs/evidence/politeness.md"
    for outcome in "correct_calibrated", "correct":
        answer = shotstats.compare(table, baseline="plain", margin=0.02, outcome=outcome)
        [row] = answer.result.comparisons
        change, interval = (
            f"{100 * row.estimate:+.1f}",
            f"{100 * row.low:.1f} to {100 * row.high:.1f}",
        )
        assert f"| {change} | {interval} | {row.verdict} |" in shown(page)
    assert f"{change} points (95% CI {interval})" in shown(README)


@each_of(PAGES)
def test_commands_in_prose_exist(page):
    """Benchmarks and real models take too long to run here."""
    prose = " ".join(BLOCK.sub("", text_of(page)).split())
    for module in re.findall(r"python -m (benchmarks[\w.]*\w)", prose):
        assert importlib.util.find_spec(module), module
    for line in re.findall(r"`shotstats ([a-z][^`]*)`", prose):
        make_app().parse_args(shlex.split(line), exit_on_error=False)


@each_of(PAGES)
def test_links_lead_to_a_file_and_its_heading(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text_of(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / (name or page.name)
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", text_of(target)))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_links_to_every_page():
    assert all(f"({page.relative_to(ROOT)})" in text_of(README) for page in PAGES[1:])
