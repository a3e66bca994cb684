"""The cache of downloaded datasets."""

import os
import sys
from pathlib import Path
from typing import Any

from xai_prune.data.catalog import Remote
from xai_prune.errors import InputError

CACHE_VARIABLE = "XAI_PRUNE_CACHE"
USER_AGENT = "xai-prune"  # Zenodo has refused that of requests
RETRIES = 2  # transfers from Zenodo are reported to be cut short at times


def cache_folder() -> Path:
    import pooch

    return Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("xai-prune")).expanduser()


def fetch(remote: Remote) -> Path:
    """The file in the cache, downloaded first unless it is there with the right checksum."""
    import pooch

    folder = cache_folder()
    cache = pooch.Pooch(
        folder,
        base_url="",
        registry={remote.file: remote.checksum},
        urls={remote.file: remote.url},
        retry_if_failed=RETRIES,
    )
    downloader = pooch.HTTPDownloader(
        progressbar=sys.stderr.isatty(),
        chunk_size=2**16,
        headers={"User-Agent": USER_AGENT},
        hooks={"response": _close_if_refused},
    )
    try:
        return Path(cache.fetch(remote.file, downloader=downloader))
    except (OSError, ValueError) as error:  # the errors of requests are OSErrors
        is_stale = (folder / remote.file).exists()
        stale = "The copy in the cache has the wrong checksum. " if is_stale else ""
        raise InputError(
            f"{stale}Could not download {remote.file}: {_cause(error)}. Try again, or get it from "
            f"{remote.url} and save it as {folder / remote.file} "
            f"({CACHE_VARIABLE} sets the folder)."
        ) from error


def _close_if_refused(response: Any, **_: Any) -> None:
    """pooch leaves the connection open."""
    if not response.ok:
        response.close()


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut short"
    if isinstance(error, requests.RequestException):
        return "the server cannot be reached"
    if isinstance(error, OSError):
        return "the cache folder cannot be written"
    return "what arrived has the wrong checksum"
