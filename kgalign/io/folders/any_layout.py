"""A folder in any layout that kgalign knows."""

from pathlib import Path

from kgalign.data.errors import InputError
from kgalign.io.assemble import Parts
from kgalign.io.benchmarks import catalog as benchmarks
from kgalign.io.folders import plain


def read_folder(folder: Path, encoding: str, min_confidence: float | None = None) -> Parts:
    if not folder.is_dir():
        cause = "not a folder; give single files with --graph NAME=FILE" if folder.exists() else "no such folder"
        raise InputError(folder, None, cause)
    layouts = benchmarks.layouts()
    for layout in layouts:
        if layout.graphs_in(folder):
            return benchmarks.read_benchmark(folder, layout, encoding)
    if parts := plain.read_folder(folder, encoding, min_confidence):
        return parts
    titles = ", ".join(layout.title for layout in layouts)
    raise InputError(folder, None, f"no graph here; expected GRAPH/facts.tsv, or one of the layouts {titles}")
