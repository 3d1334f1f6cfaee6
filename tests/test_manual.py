"""The manual's commands and code, run as they are printed."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import shotstats
from shotstats.cli import make_app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    return re.findall(rf"^```(?:{language})\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("shotstats ")]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_readme_runs_on_the_bundled_predictions(folder, cli):
    for command in commands(ROOT / "README.md"):
        done = cli(*command)
        assert done.status == 0, done.err
    assert list(folder.rglob("report.pdf"))


def test_the_readme_states_what_the_bundled_predictions_show(folder):
    shotstats.init(example="politeness")
    effects = shotstats.compare("predictions.parquet", baseline="plain").to_frame()
    readme = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split()).replace("−", "-")
    assert len(effects) == 2
    for row in effects.itertuples():
        low, estimate, high = 100 * row.low, 100 * row.estimate, 100 * row.high
        assert f"{estimate:+.1f} points (95% CI {low:.1f} to {high:.1f})" in readme


def test_the_tutorial_and_the_python_examples_run(folder, cli, small_model):
    first, *rest = commands(ROOT / "docs/tutorial.md")
    assert cli(*first).status == 0
    # The bundled study takes minutes with its own model.
    study = folder / "pilot/study.toml"
    study.write_text(study.read_text().replace("openai-community/gpt2", str(small_model)))
    for command in rest:
        done = cli(*command)
        assert done.status == 0, done.err
    assert (folder / "next.toml").exists()

    shutil.copytree("pilot/run", "my-run")
    pd.read_parquet("my-run/predictions.parquet").to_csv("results.csv", index=False)
    names = {}
    for page in "tutorial", "compare", "diagnostics", "report":
        for code in blocks(ROOT / f"docs/{page}.md", "python"):
            exec(code, names)
    assert (folder / "paper/report.html").exists()


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.stem)
def test_printed_output_is_what_the_command_prints(page, folder, cli):
    shotstats.init("politeness", example="politeness")
    for block in blocks(page, "console"):
        command, printed = block.split("\n", 1)
        assert cli(*shlex.split(command)[2:]).out == printed


def test_the_prompts_of_python_hold():
    assert doctest.testfile(str(ROOT / "docs/metrics.md"), module_relative=False) == (0, 2)
    assert doctest.testfile(str(ROOT / "docs/stats.md"), module_relative=False) == (0, 5)


def test_every_other_command_has_options_that_exist():
    lines = [command for page in PAGES for command in commands(page)]
    assert len(lines) > 30
    for command in lines:
        function, *_ = make_app().parse_args(command, exit_on_error=False)
        assert function.__name__ == command[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_file_and_its_heading(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / (name or page.name)
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
