"""Fetching from the Hugging Face hub, or from its cache when the hub cannot be reached."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from shotstats.errors import ShotstatsError

HUB = "hf://"


def download_or_cached(download: Callable[..., Any], *, failure: str) -> Path:
    """Call one of the hub client's download functions. ``failure`` opens the error's message.

    The client turns to its cache after some errors, but not after a proxy's. Those come as the
    exceptions of whichever HTTP library its version uses.
    """
    try:
        return Path(download())
    except Exception as error:
        try:
            return Path(download(local_files_only=True))
        except (OSError, ValueError):
            raise ShotstatsError(f"{failure} The hub client said: {error}") from error
