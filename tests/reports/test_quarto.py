import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from shotstats.reports.document.blocks import Paragraph, Section
from shotstats.reports.publish import quarto
from shotstats.reports.publish.folder import mark_outdated, publish
from shotstats.reports.publish.quarto import QuartoError, find_quarto
from shotstats.reports.publish.rendering import write_report

REPORT = Section("A finding", [Paragraph("Its size.")])


def fake_quarto(folder, version):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "quarto").write_text(f"#!/bin/sh\necho {version}\n")
    (folder / "quarto").chmod(0o755)
    return folder / "quarto"


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """A machine with no Quarto, on which a download is a stand-in; lists the downloads."""
    made = []

    async def download(prefix, folder):
        made.append(prefix)
        folder.mkdir()
        await asyncio.sleep(0.05)
        fake_quarto(prefix / "bin", "1.9.1")

    monkeypatch.delenv("QUARTO_PATH", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "env/bin/python"))
    monkeypatch.setattr(quarto, "user_cache_path", lambda name: tmp_path / "my cache" / name)
    monkeypatch.setattr(quarto, "_download", download)
    return made


@pytest.mark.parametrize("folder", ["bin", "env/bin"])
def test_the_users_own_quarto_comes_first(tmp_path, downloads, folder):
    own = fake_quarto(tmp_path / folder, "1.10.2")
    assert find_quarto().path == own
    assert not downloads


def test_an_old_quarto_is_passed_over_and_ours_is_installed_once(tmp_path, downloads, caplog):
    fake_quarto(tmp_path / "bin", "1.3.450")
    with caplog.at_level("INFO", "shotstats"):
        assert find_quarto() == find_quarto()
    assert find_quarto().path.is_relative_to(tmp_path / "my cache")
    assert len(downloads) == 1
    assert caplog.text.count("Installing it") == 1


def test_a_named_quarto_is_used_or_refused(tmp_path, downloads, monkeypatch):
    monkeypatch.setenv("QUARTO_PATH", str(tmp_path / "opt/quarto"))
    with pytest.raises(QuartoError, match="QUARTO_PATH names"):
        find_quarto()
    assert fake_quarto(tmp_path / "opt", "1.8.0") == find_quarto().path


def test_callers_at_the_same_time_share_one_installation(downloads):
    start = threading.Barrier(3)

    def find(_):
        start.wait()
        return find_quarto()

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(find, range(3)))) == 1
    assert len(downloads) == 1


def test_it_installs_inside_a_notebooks_event_loop(downloads):
    async def cell():
        return find_quarto()

    assert asyncio.run(cell()).is_usable()


def test_half_an_installation_is_started_again(downloads, monkeypatch):
    async def cut_short(prefix, folder):
        fake_quarto(prefix / "bin", "1.9.1")
        (prefix / "debris").touch()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(quarto, "_download", cut_short)
        with pytest.raises(KeyboardInterrupt):
            find_quarto()
    assert find_quarto().is_usable()
    assert not (downloads[0] / "debris").exists()


def test_without_quarto_all_but_the_pages_is_saved(tmp_path, downloads, monkeypatch):
    async def offline(prefix, folder):
        raise RuntimeError("no network")

    monkeypatch.setattr(quarto, "_download", offline)
    for results in ("[1]", "[2]"):
        with pytest.raises(QuartoError, match=r"(?s)no network.*quarto\.org.*are saved in"):
            write_report(REPORT, tmp_path / "out", extra={"results.json": results})
        assert (tmp_path / "out/results.json").read_text() == results
    assert (tmp_path / "out/report.qmd").exists()


@pytest.mark.parametrize("outdated", [False, True])
@pytest.mark.parametrize(
    "render", ["exit 1", "exit 0", '[ "$3" = html ] && echo new > report.html'], ids=str
)
def test_a_failure_leaves_the_last_report_whole(tmp_path, downloads, render, outdated):
    script = f'#!/bin/sh\n[ "$1" = --version ] && echo 1.9.1 && exit\n{render}\n'
    fake_quarto(tmp_path / "bin", "").write_text(script)
    folder = tmp_path / "out"
    names = ("report.html", "report.pdf", "report.qmd", "results.json")
    publish(folder, dict.fromkeys(names, b"last week's"), overwrite=False)
    if outdated:
        mark_outdated(folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(QuartoError, match="left as it was"):
        write_report(REPORT, folder, extra={"results.json": "{}"})
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
