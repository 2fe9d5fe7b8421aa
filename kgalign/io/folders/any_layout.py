"""A folder in any layout that kgalign knows."""

from pathlib import Path

from kgalign.data.errors import InputError
from kgalign.io.benchmarks import catalog
from kgalign.io.folders import plain
from kgalign.io.parts import Parts


def read_folder(folder: Path, encoding: str, min_confidence: float | None = None) -> Parts:
    """Read a folder that is laid out as one of the benchmarks, or else as a plain folder."""
    if not folder.is_dir():
        cause = "not a folder; give single files with --graph NAME=FILE" if folder.exists() else "no such folder"
        raise InputError(folder, None, cause)
    layouts = catalog.layouts()
    for layout in layouts:
        if layout.graphs_in(folder):
            return catalog.read_benchmark(folder, layout, encoding)
    if parts := plain.read_folder(folder, encoding, min_confidence):
        return parts
    titles = ", ".join(layout.title for layout in layouts)
    raise InputError(folder, None, f"no graph here; expected GRAPH/facts.tsv, or one of the layouts {titles}")
