import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from shotstats.reports import quarto
from shotstats.reports.document.blocks import Paragraph, Section
from shotstats.reports.publish.folder import publish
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


def test_without_quarto_the_results_are_saved_and_old_pages_go(tmp_path, downloads, monkeypatch):
    async def offline(prefix, folder):
        raise RuntimeError("no network")

    publish(tmp_path / "out", {"report.html": b"last week's numbers"}, overwrite=False)
    monkeypatch.setattr(quarto, "_download", offline)
    with pytest.raises(QuartoError, match=r"(?s)no network.*quarto\.org.*are saved in"):
        write_report(REPORT, tmp_path / "out", extra={"results.json": "{}"})
    assert (tmp_path / "out/report.qmd").exists()
    assert (tmp_path / "out/results.json").exists()
    assert not (tmp_path / "out/report.html").exists()
