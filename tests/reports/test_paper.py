"""What goes into a paper: tables through a real LaTeX, figures' fonts and the references."""

import io
import re
import shutil
import string
import subprocess

import pytest
from pypdf import PdfReader

from shotstats.reports.document.bibliography import reference_list, references
from shotstats.reports.document.blocks import Plot, Tabular
from shotstats.reports.document.latex import to_latex
from shotstats.reports.figures.saving import figure_files
from shotstats.reports.figures.style import label_rows

HOSTILE = [
    *(r"\input{absent}", r"\end{table}", "}{", "^^5cstop", "50% #1 & $x_1$ ~", "[6-7)", "*", "(a)"),
    *("a\n\nb\x00", "!`x?`", "--", "<b>|", string.punctuation, string.punctuation[::-1]),
]
LATIN_1 = " ".join(map(chr, range(0xA0, 0x100)))
FOREIGN = [
    "café Łódź ąę",
    "вежливо",
    "请礼貌",
    "كن مهذبا",
    "x" * 150,
    "αβ 🙂 e\u0301\u200b",
    LATIN_1,
]

TABLES = {
    "quotes": Tabular(
        ["wording", "effect"], [["'terse'", "−1.0"]], "lr", caption='From "plain", isn\'t it?'
    ),
    "names": Tabular(
        ["[a]", "n"], [[name, "1"] for name in HOSTILE + FOREIGN], "lr", caption=" ".join(HOSTILE)
    ),
    "foreign": Tabular(["请"], [["x"]], "l", caption=" ".join(FOREIGN[:6])),
    "long": Tabular(["row"], [[f"row{n}."] for n in range(120)], "l", caption="Long."),
    "wide": Tabular(
        ["heading"] * 12, [["wrapped words " * 20, *["−10.5 to 20.5"] * 11]], "l" + "r" * 11
    ),
    "details": Tabular(["id", "text"], [["T-1", "so late " * 30]] * 20, "ll", details=1),
}


@pytest.fixture(scope="module", params=["pdflatex", "lualatex"])
def paper(request, tmp_path_factory):
    """The log and the text of a paper with every table in it."""
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    folder = tmp_path_factory.mktemp("paper")
    for name, table in TABLES.items():
        (folder / f"{name}-table.tex").write_text(to_latex(table, name), "utf-8")
    body = "".join(rf"See \ref{{tab:{name}}}. \input{{{name}-table}}\clearpage " for name in TABLES)
    (folder / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        rf"\begin{{document}}\listoftables {body}\end{{document}}"
    )
    for _ in range(2):  # the second reads the labels and the list of tables
        command = [request.param, "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
        done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
    text = "".join(page.extract_text() for page in PdfReader(folder / "paper.pdf").pages)
    return done.stdout, re.sub(r"\s", "", text)


def test_every_table_has_a_label_and_fits_the_page(paper):
    log, text = paper
    assert re.findall(r"See(\d)", text) == list("123456")
    assert not re.search("Reference .* undefined|too large", log)
    assert all(f"row{n}." in text for n in range(120))
    assert all(float(points) < 30 for points in re.findall(r"Overfull .hbox \(([\d.]+)pt", log))


def test_quotation_marks_open_and_close(paper):
    assert "From“plain”,isn’tit?" in paper[1]
    assert "‘terse’" in paper[1]


@pytest.mark.parametrize("paper", ["pdflatex"], indirect=True)
def test_commands_are_printed_and_foreign_text_is_never_lost_unseen(paper):
    _, text = paper
    assert all(
        name in text for name in (r"\input{absent}", r"\end{table}", "[6-7)", "--", "50%#1&")
    )
    assert "[U+8BF7][U+793C]" in text


def test_figures_embed_outline_fonts_and_stay_the_same_bytes():
    names = ["−1", "да", "请 outlined"]
    plot = Plot(name="a", caption="", alt="", panels=[lambda ax: label_rows(ax, names)])
    pdf, again = (figure_files(plot, kinds=["pdf"])["pdf"] for _ in range(2))
    (page,) = PdfReader(io.BytesIO(pdf)).pages
    fonts = [font.get_object() for font in page["/Resources"]["/Font"].values()]
    assert {font["/Subtype"] for font in fonts} == {"/Type0"}
    assert all("/FontFile2" in font["/DescendantFonts"][0]["/FontDescriptor"] for font in fonts)
    assert "да" in page.extract_text()
    assert "outlined" not in page.extract_text()
    assert pdf == again


def test_every_reference_is_formatted():
    listed = reference_list(" ".join(references()))
    assert len(listed) == len(references()) + 1
    assert not re.search(r"[{}\\@=]|--|\.\.", " ".join(listed))
    for citation in references():
        author, *_, year = citation.split()
        assert any(each.startswith(author) and f" ({year}). " in each for each in listed)
    assert (
        "Baayen, R. H., Davidson, D. J. and Bates, D. M. (2008). Mixed-effects modeling with "
        "crossed random effects for subjects and items. Journal of Memory and Language, 59, "
        "390–412."
    ) in listed
