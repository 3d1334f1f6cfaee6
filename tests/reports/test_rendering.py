"""Documents through the real Quarto."""

import html
import random
import re
import shutil
import string
import unicodedata

import pytest
from pypdf import PdfReader

from shotstats.reports.document.blocks import (
    Bullets,
    Caveat,
    Filterable,
    Paragraph,
    Plot,
    Section,
    Tabular,
    Verbatim,
)
from shotstats.reports.document.markdown import to_markdown
from shotstats.reports.figures.style import label_rows
from shotstats.reports.publish.quarto import find_quarto
from shotstats.reports.publish.rendering import write_report

NAMES = [
    "<0.001",
    "[6-7)",
    "$5 #1 @me a_b ***",
    "<b>",
    "{{< env SECRET >}}",
    "{{< include _quarto.yml >}}",
    "```{python}",
    r"$\oops$",
    '#read("_quarto.yml")',
    "<script>alert(1)</script>",
    "<!--<script>",
    "![x](_quarto.yml)",
    "-1 -- a... 'q' // x /* y",
    "1. x",
    "(a) b",
    "::: x",
    "---",
    "= a",
    "a|b \\",
    "&amp; &#65;",
    "@fig-a",
    "Table: x",
    "вежливо",
]
_rng = random.Random(0)
NOISE = [
    "".join(_rng.choices(string.punctuation + "a1 ", k=_rng.randint(1, 9))) for _ in range(300)
]


def bare(text):
    """The visible characters only, since a page breaks its lines where it likes."""
    return "".join(c for c in text if unicodedata.category(c)[0] not in "CZ")


def everywhere(name):
    table = Tabular(name="t", caption=name, header=[name], rows=[[name]], align="l")
    blocks = [Paragraph(name, lead=name), Caveat(name), Bullets([name]), Verbatim(name, name)]
    return Section(name, [*blocks, table, Paragraph(name)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages") / "my run"
    words = " ".join(NAMES)
    plot = Plot(
        name="a", caption=words, alt=words, panels=[lambda ax: label_rows(ax, NAMES)], height=6
    )
    noise = [Paragraph(text) for text in NOISE]
    rows = [[name, "", "", name, name] for name in NAMES]
    table = Tabular(
        ["id", "", "", "text", "answer"], rows, "lrrll", name="list", caption="c", details=2
    )
    noise.append(Filterable(table=table, note="n", rows=rows, rows_note=words, choices=[0]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECRET", "swordfish")
        write_report(Section(words, [plot, *map(everywhere, NAMES), *noise]), folder, extra={})
    return folder


@pytest.fixture(scope="module", params=["html", "pdf"])
def shown(request, folder):
    if request.param == "pdf":
        pages = PdfReader(folder / "report.pdf").pages
        # Each page ends with its number.
        return "".join(page.extract_text().rpartition("\n")[0] for page in pages)
    page = (folder / "report.html").read_text("utf-8")
    return html.unescape(re.sub(r"(?s)<nav.*?</nav>|<[^>]*>", "", page.partition("<body")[2]))


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_shown_as_typed_in_every_kind_of_block(shown, name):
    name = re.escape(bare(name))
    assert re.search(rf"(?:{name}){{4}}•?(?:{name}){{3}}Table\d+[.:](?:{name}){{4}}", bare(shown))


def test_a_name_is_shown_as_typed_in_a_list_and_its_filters(folder, shown, browser):
    expected = bare("".join(f"{name}text:{name}answer:{name}" for name in NAMES))
    assert expected in bare(shown).replace("id", "")  # the heading, again on each page
    page = browser.new_page()
    page.goto((folder / "report.html").as_uri())
    assert bare(page.inner_text(".filterable tbody")) == expected
    assert page.locator("option").all_inner_texts() == ["all", *NAMES]


def test_random_punctuation_is_shown_as_typed(shown):
    assert bare("".join(NOISE)) in bare(shown)


def test_no_shortcode_runs_even_in_alt_text(folder):
    assert "swordfish" not in (folder / "report.html").read_text("utf-8")
    assert b"swordfish" not in (folder / "report.pdf").read_bytes()
    assert (folder / "report.html").read_text("utf-8").count("<script") == 2  # the list's


def test_a_dollar_sign_in_a_figure_starts_no_formula(folder):
    assert r"$\oops$" in PdfReader(folder / "figures/a.pdf").pages[0].extract_text()


def test_the_pdf_holds_its_figure_in_a_folder_with_a_space(folder):
    assert "/Figure" in str((folder / "report.pdf").read_bytes())


def test_plain_quarto_render_gives_the_same_pages(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "a copy", ignore=lambda *_: ["report.html"])
    (copy / "report.pdf").unlink()
    find_quarto().run("render", folder=copy)
    for page in ("report.html", "report.pdf"):
        assert (copy / page).read_bytes() == (folder / page).read_bytes()


def test_empty_sections_are_left_out_and_names_kept_apart():
    table = Tabular(name="t", caption="c", header=["h"], rows=[["x"]], align="l")
    source = to_markdown(Section("Top", [Section("Empty", [Section("Too", [])]), table, table]))
    assert "Empty" not in source.text
    assert list(source.tables) == ["t", "t-2"]
