import io
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import shotstats
from shotstats.analysis.diagnostics.answers import answer_shares
from shotstats.reports.document.blocks import Plot
from shotstats.reports.figures.effects import plot_effects
from shotstats.reports.figures.means import plot_means
from shotstats.reports.figures.saving import figure_files
from shotstats.reports.figures.style import ACCENT, GREY, label, label_rows

NAME = r"$\oops$ _x"


@pytest.fixture(scope="module")
def frame():
    design = [["plain", NAME], range(8), range(20)]
    frame = pd.MultiIndex.from_product(design, names=["wording", "set", "item"]).to_frame(False)
    right, labels = np.random.default_rng(0).random(len(frame)) < 0.7, 1 * (frame["item"] < 15)
    return frame.assign(
        label=labels, prediction=np.where(right, labels, 1 - labels), correct=1 * right
    )


def marks(ax, colour):
    return [list(line.get_xdata()) for line in ax.lines if line.get_color() == colour]


def test_effects_are_drawn_in_points_on_the_callers_axes(frame):
    result, ax = shotstats.compare(frame, baseline="plain").result, Figure().subplots()
    settings = dict(matplotlib.rcParams)
    assert plot_effects(result, ax=ax) is ax
    (each,) = result.comparisons
    assert marks(ax, ACCENT) == [[100 * each.low, 100 * each.high], [100 * each.estimate]]
    assert marks(ax, GREY) == [sorted(100 * d for d in each.set_differences.values())]
    assert dict(matplotlib.rcParams) == settings
    ax.figure.savefig(io.BytesIO())  # As a formula, the name would not parse.
    assert [tick.get_text() for tick in ax.get_yticklabels()] == [NAME]


def test_a_stray_dot_is_counted_and_does_not_stretch_the_axis(frame):
    result = shotstats.compare(frame, baseline="plain").result
    each = replace(result.comparisons[0], set_differences={"a": 0.0, "b": 0.9, "c": 0.95})
    ax = plot_effects(replace(result, comparisons=(each,)), ax=Figure().subplots())
    assert ax.get_xlim()[0] < 100 * each.low < 100 * each.high < ax.get_xlim()[1] < 50
    assert (marks(ax, GREY), [text.get_text() for text in ax.texts]) == ([[0]], ["2 →"])


def test_means_have_the_majority_line_and_the_scale_of_all_rows(frame):
    result = shotstats.summary(frame).result
    answers = answer_shares(frame, result.question)
    whole, part = Figure().subplots(2)
    plot_means(result, answers=answers, ax=whole)
    plot_means(result, rows=result.means[:1], answers=answers, ax=part)
    assert [75, 75] in [list(line.get_xdata()) for line in part.lines]
    assert part.get_xlim() == whole.get_xlim()


def test_long_names_that_differ_only_at_the_end_stay_apart():
    first, second = (label("word " * 60 + end) for end in "ab")
    assert first != second
    assert first.count("\n") == 2


def test_a_character_that_no_font_has_is_reported(caplog):
    plot = Plot(name="x", caption="", alt="", panels=[lambda ax: label_rows(ax, ["\U00013000"])])
    assert set(figure_files(plot)) == {"svg", "pdf"}
    assert "no installed font" in caplog.text
