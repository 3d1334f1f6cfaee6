import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import shotstats
from shotstats.reports.figures.saving import figure_files
from shotstats.reports.publish import rendering


def predictions(n_sets=6, wordings=("plain", "be polite")):
    design = [wordings, range(n_sets), range(20)]
    frame = pd.MultiIndex.from_product(design, names=["wording", "set", "item"]).to_frame(False)
    chance = np.where(frame["wording"] == "plain", 0.6, 0.8)
    return frame.assign(correct=1 * (np.random.default_rng(0).random(len(frame)) < chance))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_it_renders_by_full_path_with_nothing_activated_into_a_folder_with_a_space(tmp_path):
    predictions().to_csv(tmp_path / "table.csv", index=False)
    command = [Path(sys.executable).with_name("shotstats"), "report", "table.csv", "--json"]
    done = subprocess.run(
        [*command, "--baseline", "plain", "-o", "my run"],
        cwd=tmp_path,
        env={**os.environ, "PATH": os.defpath},
        capture_output=True,
        check=True,
    )
    printed = json.loads(done.stdout)
    first = PdfReader(tmp_path / printed["pdf"]).pages[0].extract_text()
    assert "be polite" in first
    assert "Figure 1" in first
    assert "data:image/svg+xml" in (tmp_path / printed["html"]).read_text("utf-8")


def test_the_numbers_are_those_of_compare_and_summary(tmp_path, no_quarto):
    frame = predictions()
    answer = shotstats.report(frame, baseline="plain", output=tmp_path)
    compared = shotstats.compare(frame, baseline="plain")
    saved = json.loads((tmp_path / "results.json").read_text("utf-8"))
    assert saved["comparisons"] == compared.to_dict()["comparisons"]
    assert saved["summary"] == shotstats.summary(frame).to_dict()["summary"]
    title, _, finding, _, _, table = str(compared).split("\n\n")[:6]
    assert all(part in str(answer) for part in (title, finding.split("\n")[0], table))
    pd.testing.assert_frame_equal(answer.to_frame(), compared.to_frame())
    table = pd.read_csv(tmp_path / "tables/comparisons.csv")
    assert table["low"].tolist() == pytest.approx(compared.to_frame()["low"].tolist(), abs=1e-15)


def test_the_same_input_gives_the_same_bytes_whatever_the_users_plot_style(
    tmp_path, no_quarto, monkeypatch
):
    import matplotlib

    monkeypatch.setattr(rendering, "figure_files", figure_files)
    shotstats.report(predictions(), baseline="plain", output=tmp_path / "a")
    with matplotlib.rc_context({"axes.facecolor": "pink", "text.usetex": True}):
        shotstats.report(predictions(), baseline="plain", output=tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert {"figures/finding.pdf", "tables/means.tex", "references.bib"} < {
        *contents(tmp_path / "a")
    }


def test_a_grown_study_refreshes_the_report_but_an_edit_stops_it(tmp_path, cli, no_quarto):
    def report(n_sets, *flags):
        predictions(n_sets).to_csv(tmp_path / "table.csv", index=False)
        return cli("report", tmp_path / "table.csv", "--baseline", "plain", "-o", tmp_path, *flags)

    source = tmp_path / "report.qmd"
    assert report(3).status == report(7).status == 0
    assert "7 sets" in source.read_text("utf-8")
    source.write_text("My own words.")
    refused = report(8)
    assert (refused.status, source.read_text()) == (2, "My own words.")
    assert "--overwrite" in refused.err
    assert report(8, "--overwrite").status == 0
    assert "8 sets" in source.read_text("utf-8")


def test_a_name_is_no_formula_in_any_csv_file(tmp_path, no_quarto):
    shotstats.report(predictions(wordings=("plain", "=1+1")), baseline="plain", output=tmp_path)
    cells = {c for path in tmp_path.glob("tables/*.csv") for c in pd.read_csv(path).stack()}
    assert "'=1+1" in cells
    assert "=1+1" not in cells


def test_without_a_baseline_the_levels_are_listed_and_nothing_is_written(tmp_path):
    with pytest.raises(shotstats.ShotstatsError, match="be polite"):
        shotstats.report(predictions(), output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_output_that_is_a_file_is_refused(tmp_path, cli):
    predictions().to_csv(tmp_path / "t.csv", index=False)
    result = cli("report", tmp_path / "t.csv", "--baseline", "plain", "-o", tmp_path / "t.csv")
    assert result.status == 2
    assert "is a file" in result.err


@pytest.mark.parametrize(
    "frame",
    [
        predictions(1),
        predictions().assign(correct=1),
        predictions().query("item == 0"),
        predictions().query("item == 0 and set == 0"),
        predictions().query("wording == 'plain'"),
        predictions().query("set == 0")[["wording", "correct"]],
        predictions().sample(frac=0.5, random_state=0),
    ],
    ids=["one set", "all right", "one item", "one row each", "one level", "no design", "holes"],
)
def test_a_thin_table_gets_a_report_with_no_undefined_number(frame, tmp_path, no_quarto):
    shotstats.report(frame, baseline="plain", output=tmp_path)
    text = (tmp_path / "report.qmd").read_text("utf-8")
    # A plan's range may rightly have no upper end.
    words = re.sub(r"(?s)## The next study.*?\n##", "", text).replace("(", " ").split()
    assert "Methods" in words
    assert not {"nan", "inf", "None", "∞", "−∞"} & {word.strip(".,)%") for word in words}


def test_the_pilot_has_every_part_that_its_columns_support(data, tmp_path, no_quarto):
    answer = shotstats.report(data / "pilot/balanced.csv", baseline="plain", output=tmp_path)
    tables = {path.stem for path in tmp_path.glob("tables/*.csv")}
    assert {"comparisons", "per-item", "budget", "answers", "ranking", "subgroups"} <= tables
    assert answer.result.diagnosis.calibration is None


def test_a_run_shows_its_wordings_and_checks_but_its_items_only_if_asked(
    tmp_path, write_study, small_model, no_quarto
):
    study, folder = write_study(small_model), tmp_path / "run"
    shotstats.run(study, folder, include_text=True)
    assert "Review: examples " in (folder / "report.qmd").read_text("utf-8")
    shotstats.run(study, folder)
    text = "".join((folder / name).read_text("utf-8") for name in ("report.qmd", "results.json"))
    for shown in ("Classify each review.", "plain forward pass", "items.csv", "Calibrating"):
        assert shown in text
    for private in ("dull", "so fine", str(tmp_path), str(small_model)):
        assert private not in text


def test_scoring_marks_a_report_as_outdated_only_if_it_changes_the_predictions(
    tmp_path, write_study, small_model, no_quarto
):
    folder = tmp_path / "run"
    shotstats.run(write_study(small_model), folder)
    page = (folder / "report.html").read_bytes()
    (folder / "report.qmd").write_text("My own words.")
    shotstats.score(write_study(small_model), folder)
    assert (folder / "report.html").read_bytes() == page
    shotstats.score(write_study(small_model, design={"sets": 4}), folder)
    assert not {"report.html", "report.pdf", "results.json"} & set(contents(folder))
    assert (folder / "outdated-report.html").read_bytes() == page
    assert (folder / "report.qmd").read_text() == "My own words."


def test_win_rates_need_no_baseline(tmp_path, no_quarto):
    frame = pd.DataFrame({"model": "a", "item": range(40), "win": [1, 1, 1, 0] * 10})
    answer = shotstats.report(frame, output=tmp_path)
    assert answer.to_frame()["estimate"].tolist() == [0.75]
    text = (tmp_path / "report.qmd").read_text("utf-8")
    assert "# Win rate" in text
    assert "A win rate is the mean" in text.partition("## Methods")[2]
