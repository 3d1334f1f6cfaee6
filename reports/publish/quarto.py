"""Find Quarto, or install it once into the user's cache, and run it."""

import asyncio
import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from shotstats.errors import ShotstatsError
from shotstats.runs.atomic import replacing

_LOG = logging.getLogger(__name__)

_OLDEST = (1, 8)
_INSTALLED = "1.9"
_CHANNEL = "conda-forge"
_REMEDY = (
    "Install Quarto {}.{} or later (https://quarto.org/docs/get-started/) and put it on PATH, "
    "or name it in the variable QUARTO_PATH.".format(*_OLDEST)
)


class QuartoError(ShotstatsError):
    """Quarto cannot be had, or it failed."""


@dataclass(frozen=True)
class Quarto:
    """A Quarto program."""

    path: Path

    def run(self, *arguments: str, folder: Path | None = None) -> str:
        """Run Quarto in ``folder`` and return what it printed."""
        try:
            done = subprocess.run(
                [self.path, *arguments],
                cwd=folder,
                env=os.environ | _conda_variables(self.path.resolve().parent.parent),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise QuartoError(f"Quarto at {self.path} does not start: {error}.") from error
        if done.returncode:
            said = re.sub(r"\x1b\[[\d;]*m", "", done.stderr).partition("Stack trace:")[0].strip()
            raise QuartoError(f"Quarto at {self.path} failed. It said:\n{said[-1500:]}")
        return done.stdout

    def is_usable(self) -> bool:
        """Whether it starts, and is recent enough."""
        try:
            version = re.match(r"(\d+)\.(\d+)", self.run("--version"))
        except QuartoError:
            return False
        return version is not None and (int(version[1]), int(version[2])) >= _OLDEST


def find_quarto() -> Quarto:
    """Return the user's own Quarto, or else ours, which is installed on first use.

    Raises
    ------
    QuartoError
        If there is none and none can be installed.
    """
    if named := os.environ.get("QUARTO_PATH"):
        quarto = Quarto(Path(named).expanduser().absolute())
        if not quarto.is_usable():
            raise QuartoError(f"QUARTO_PATH names {named}, which is no usable Quarto. {_REMEDY}")
        return quarto
    # An environment that is not activated has its programs beside Python, but not on PATH.
    for search_path in (None, Path(sys.executable).parent):
        found = shutil.which("quarto", path=search_path)
        if found and (quarto := Quarto(Path(found).absolute())).is_usable():
            return quarto
    home = user_cache_path("shotstats") / f"quarto-{_INSTALLED}"
    quarto = Quarto(home / "quarto")
    if not quarto.is_usable():
        try:
            _install(home)
        except Exception as error:  # Rattler's errors share no narrower base class.
            raise QuartoError(f"Quarto could not be installed ({error}). {_REMEDY}") from error
    return quarto


def _conda_variables(prefix: Path) -> dict[str, str]:
    """What conda-forge's Quarto needs in place of activation; nothing for any other Quarto."""
    plugins = [*prefix.glob("lib/deno_dom.*")]
    if not plugins or not (prefix / "conda-meta").is_dir():
        return {}
    # The package's own activation script breaks on a path with a space in it.
    programs = {
        name: prefix / "bin" / name.lower() for name in ("DENO", "PANDOC", "ESBUILD", "TYPST")
    }
    others = {
        "DART_SASS": prefix / "bin" / "sass",
        "DENO_DOM": plugins[0],
        "SHARE_PATH": prefix / "share" / "quarto",
    }
    return {f"QUARTO_{name}": str(path) for name, path in (programs | others).items()}


def _install(home: Path) -> None:
    """Install under ``home``. The launcher is written last, so it marks a whole installation."""
    if os.name == "nt":
        raise OSError("shotstats installs it only on Linux and macOS")
    home.mkdir(parents=True, exist_ok=True)
    launcher, prefix = home / "quarto", home / "env"
    with FileLock(home / "lock"):
        if Quarto(launcher).is_usable():
            return
        _LOG.info(
            "No Quarto %d.%d or later was found. Installing it, once, from %s into %s "
            "(about 120 MB to download).",
            *_OLDEST,
            _CHANNEL,
            home,
        )
        launcher.unlink(missing_ok=True)
        downloads = home / "downloads"
        for leftover in (prefix, downloads):
            shutil.rmtree(leftover, ignore_errors=True)
        _wait_for(_download(prefix, downloads))
        shutil.rmtree(downloads)
        _write_launcher(launcher, prefix)


def _wait_for(job: Coroutine[Any, Any, None]) -> None:
    """Run ``job`` in this thread, where Ctrl-C reaches it, unless a notebook's loop runs here."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        asyncio.run(job)
    else:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, job).result()


async def _download(prefix: Path, downloads: Path) -> None:
    import rattler

    records = await rattler.solve(
        [_CHANNEL],
        [f"quarto {_INSTALLED}.*"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


def _write_launcher(launcher: Path, prefix: Path) -> None:
    """Write a script that users can run as plain ``quarto``."""
    exports = [
        f"export {name}={shlex.quote(path)}" for name, path in _conda_variables(prefix).items()
    ]
    program = shlex.quote(str(prefix / "bin" / "quarto"))
    with replacing(launcher) as file:
        file.write("\n".join(["#!/bin/sh", *exports, f'exec {program} "$@"', ""]).encode())
        os.fchmod(file.fileno(), 0o755)
