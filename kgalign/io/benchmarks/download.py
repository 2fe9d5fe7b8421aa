"""Fetching the public benchmarks that `loaders/` describes."""

import logging
import shutil
from pathlib import Path

import pooch

from kgalign.data.errors import KgalignError
from kgalign.data.progress import log, track
from kgalign.io.benchmarks.catalog import layouts
from kgalign.store import files


def download(name: str, output: Path | None, mirror: str | None) -> Path:
    """Fetch a benchmark into a new folder, and return that.

    The files wait in the cache until all are checked, so an interrupted download goes on where it was.
    """
    offered = {key: (layout, source) for layout in layouts() for key, source in layout.downloads.items()}
    if name not in offered:
        raise KgalignError(f"there is no benchmark {name!r}; choose one of {', '.join(offered)}")
    layout, wanted = offered[name]
    output = output or Path(name)
    files.require_vacant(output)
    log.info("%s is by %s. Licence: %s", layout.title, layout.makers, layout.licence)
    base = (mirror or wanted.url).rstrip("/")
    cached = files.cache() / "benchmarks" / name
    pooch.get_logger().setLevel(logging.WARNING)
    for file, checksum in track(list(wanted.sha256.items()), "Downloading"):
        try:
            pooch.retrieve(f"{base}/{file}", f"sha256:{checksum}", Path(file).name, (cached / file).parent)
        except OSError as error:
            raise KgalignError(f"cannot fetch {base}/{file} ({error}); try again, or name a --mirror") from None
        except ValueError as error:
            cause = "its checksum is not the published file's" if "SHA256" in str(error) else error
            raise KgalignError(f"cannot use {base}/{file}: {cause}") from None
    with files.atomically(output) as draft:
        shutil.copytree(cached, draft)
    return output
