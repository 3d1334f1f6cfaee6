"""A document to its folder: the Quarto source, figures, tables, HTML and PDF."""

import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path

import pandas as pd

from shotstats.reports.document.blocks import Section, Tabular
from shotstats.reports.document.exports import to_browser, to_csv
from shotstats.reports.document.latex import to_latex
from shotstats.reports.document.markdown import to_markdown
from shotstats.reports.figures.saving import figure_files
from shotstats.reports.publish.folder import PAGES, RESULTS, check_folder, has_pages, publish
from shotstats.reports.publish.quarto import Quarto, QuartoError, find_quarto

_STYLE = resources.files("shotstats.reports.publish") / "style"
_UNREAD = (".csv", ".tex", ".pdf", RESULTS)  # by Quarto


def source_files(report: Section) -> dict[str, bytes]:
    """Return all that Quarto needs, and the tables, by path within the folder."""
    source = to_markdown(report)
    files = {
        "report.qmd": f"{(_STYLE / 'front-matter.yml').read_text('utf-8')}\n{source.text}".encode(),
        "_quarto.yml": b"project:\n  render: [report.qmd]\n",
    }
    for name in (
        "report.css",
        "typst-show.typ",
        "report.lua",
        *["filter.js"] * bool(source.filterable),
    ):
        files[f"style/{name}"] = (_STYLE / name).read_bytes()
    for name, plot in source.plots.items():
        files |= {f"figures/{name}.{kind}": data for kind, data in figure_files(plot).items()}
    for name, table in source.tables.items():
        # The byte-order mark tells Excel that the file is UTF-8.
        files[f"tables/{name}.csv"] = to_csv(_numbers(table)).encode("utf-8-sig")
        files[f"tables/{name}.tex"] = to_latex(table, name).encode()
    for name, block in source.filterable.items():
        files[f"tables/{name}.json"] = to_browser(block).encode()
    return files


def write_report(
    report: Section, folder: Path, *, extra: Mapping[str, str], overwrite: bool = False
) -> None:
    """Write ``report`` and the ``extra`` text files to ``folder``.

    Raises
    ------
    QuartoError
        With an earlier report left whole or, if there is none, all but the pages saved.
    """
    files = source_files(report) | {name: text.encode() for name, text in extra.items()}
    check_folder(folder, [*files, *PAGES], overwrite=overwrite)
    try:
        quarto = find_quarto()
        with ThreadPoolExecutor(len(PAGES)) as pool:
            pages = list(pool.map(lambda page: _render(quarto, files, page), PAGES))
    except QuartoError as error:
        if has_pages(folder):
            state = f"The earlier report in {folder} is left as it was, without these results."
        else:
            publish(folder, files, overwrite=overwrite)
            state = f"The results, tables, figures and report.qmd are saved in {folder}."
        raise QuartoError(
            f"{error}\n{state} For the HTML and PDF, run this command again once Quarto works."
        ) from error
    publish(folder, files | dict(zip(PAGES, pages, strict=True)), overwrite=overwrite)


def _numbers(table: Tabular) -> pd.DataFrame:
    return pd.DataFrame(table.rows, columns=[*table.header]) if table.data is None else table.data


def _render(quarto: Quarto, files: Mapping[str, bytes], page: str) -> bytes:
    """Render in a scratch copy, since Quarto writes and deletes files beside its source."""
    with tempfile.TemporaryDirectory(prefix="shotstats-") as scratch:
        needed = {name: data for name, data in files.items() if not name.endswith(_UNREAD)}
        publish(Path(scratch), needed, overwrite=False)
        quarto.run("render", "--to", PAGES[page], folder=Path(scratch))
        if not (rendered := Path(scratch) / page).is_file():
            raise QuartoError(f"Quarto at {quarto.path} ended without writing {page}.")
        return rendered.read_bytes()
