"""The formats of links files. To add one, write a module beside this one and put its reader in READERS."""

from collections.abc import Callable, Sequence

import pandas as pd

from kgalign.io.links.formats import oaei, own_table, rdf, sssom
from kgalign.io.links.formats.mappings import LinksFile
from kgalign.io.tables.delimited import grid_of
from kgalign.io.tables.formats import is_delimited, read_grid
from kgalign.io.tables.grid import Grid

READERS: tuple[Callable[[LinksFile], pd.DataFrame | None], ...] = (
    oaei.read_alignment,  # An alignment has the suffix of RDF/XML, so it is tried first.
    rdf.read_rdf_links,
    sssom.read_sssom,
)
"""Each returns a file's mappings, or None if the file is not in its format."""


def read_mappings(file: LinksFile, headings: Sequence[str] = ()) -> pd.DataFrame | Grid:
    """Return the mappings of a file in one of the formats, or else its rows as a table, which may have `headings`."""
    for read in READERS:
        mappings = read(file)
        if mappings is not None:
            return mappings
    if is_delimited(file.path):
        return grid_of(file.path, file.lines, [*headings, *own_table.COLUMNS])
    return read_grid(file.path, file.encoding, own_table.COLUMNS)
