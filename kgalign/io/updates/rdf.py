"""What an update's RDF files say, as a part of the graph that is stored."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.vocabulary import CLASS_TYPES, PROPERTY_TYPES, TYPE, is_blank
from kgalign.io.parts import Part
from kgalign.io.sources.rdf.meaning import EQUALITIES, Earlier, pairs_related_by, rdf_statements, unread_subjects
from kgalign.io.sources.rdf.selection import is_literal
from kgalign.io.sources.rdf.triples import TripleReader
from kgalign.io.updates.pending import PendingGraph
from kgalign.io.updates.statements import add_statements

TERM_TYPES = (CLASS_TYPES[0], *PROPERTY_TYPES)


def add_rdf(pending: PendingGraph, files: Sequence[Path], reader: TripleReader) -> list[Part]:
    """Add what the files say to `pending.given`, and return the pairs of IRIs that they declare the same."""
    tables = {file: reader.read(file, unread_subjects) for file in files}
    triples = pd.concat(tables.values(), ignore_index=True)
    if triples.empty:
        return []
    found = rdf_statements(files[0], triples, None if pending.given.is_whole else _earlier(pending, triples))
    if found.entities.empty and pending.given.is_whole:
        raise InputError(files[0], None, "describes no entity")
    add_statements(pending, found)
    is_remembered = any(shape.kind == "rdf" for shape in pending.headings.tables)
    if pending.given.is_whole or (pending.headings.tables and not is_remembered):
        pending.given.shapes += found.shapes
    return [equalities(file, own) for file, own in tables.items()]


def equalities(file: Path, triples: pd.DataFrame) -> Part:
    return Part(file, pairs_related_by(triples, *EQUALITIES))


def _earlier(pending: PendingGraph, triples: pd.DataFrame) -> Earlier:
    iris = pd.concat([triples["subject"], triples["object"][~is_literal(triples)]]).drop_duplicates()
    entities = pending.stored.entities(iris[~is_blank(iris)].tolist())
    typings = {(TYPE, own) for own in TERM_TYPES}
    terms = [iri for iri, entity in entities.items() if entity.values & typings]
    shape = next((own for own in pending.headings.tables if own.kind == "rdf"), None)
    has_terms = shape.has_terms if shape else bool(terms or pending.stored.with_values([TYPE], TERM_TYPES))
    languages = shape.languages if shape else ()
    return Earlier(pd.Series(list(entities), dtype="str"), pd.Series(terms, dtype="str"), has_terms, languages)
