"""Two entities with their corresponding fields lined up, and with the words in which they differ marked."""

from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import name as character_name

import pandas as pd
import regex
from rapidfuzz.distance import Indel

from kgalign.data.vocabulary import NAMES, TYPE, ending_of
from kgalign.reviews.run_index import RunIndex

NAME = "name"
OTHER_NAMES = "also named"
MIN_EQUAL_IN_LINKS = 0.25  # Two fields that are equal less often are lined up only if neither has a namesake.
MAX_MARKED_LENGTH = 2000  # Longer texts are shown without marks.
# Scripts without spaces are compared by the character. Any other word stays whole, so that its letters still join.
_TOKEN = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\p{M}*|\d+|(?:(?![\p{Han}\p{Thai}])[\p{L}\p{M}])+|(?s:.)"
)

Fields = dict[str, list[str]]
"""An entity's values, under the captions of their fields."""


class FieldRow(NamedTuple):
    """A field of each entity. Where one has no such field, its caption and its values are empty."""

    field: str
    values: list[str]
    other_field: str
    other_values: list[str]

    @property
    def has_both(self) -> bool:
        return bool(self.values and self.other_values)

    @property
    def differs(self) -> bool:
        """Whether both entities have values here, and none of those is the same."""
        return self.has_both and not {*map(str.casefold, self.values)} & {*map(str.casefold, self.other_values)}


def field_caption(attribute: str) -> str:
    return OTHER_NAMES if attribute in NAMES else ending_of(attribute)


def fields_by_entity(
    index: RunIndex, attributes: pd.DataFrame, rows: Iterable[int], with_names: bool = True
) -> dict[int, Fields]:
    """Return the values of each of these entities. `attributes` must hold theirs."""
    names = index.run.entities["name"]
    fields: dict[int, Fields] = {row: {NAME: [names.iat[row]]} if with_names and names.iat[row] else {} for row in rows}
    for row, attribute, value in zip(
        *(attributes[own].tolist() for own in ("entity", "attribute", "value")), strict=True
    ):
        if row in fields:
            fields[row].setdefault(field_caption(attribute), []).append(
                ending_of(value) if attribute == TYPE else value
            )
    return fields


def lined_up(index: RunIndex, x: int, y: int, fields: dict[int, Fields]) -> list[FieldRow]:
    """Return the fields of two entities, with those that correspond in one row. Such rows come first."""
    graph, other_graph = index.graphs["entity"][[x, y]]
    left, right = _in_column_order(index, graph, fields[x]), _in_column_order(index, other_graph, fields[y])
    partners: dict[str, str] = {}
    for field, other in _correspondences(index, graph, other_graph, left, right):
        if field in left and other in right and field not in partners and other not in partners.values():
            partners[field] = other
    rows = [
        FieldRow(field, own, partners[field], right[partners[field]])
        for field, own in left.items()
        if field in partners
    ]
    rows += [FieldRow(field, own, "", []) for field, own in left.items() if field not in partners]
    return rows + [FieldRow("", [], field, own) for field, own in right.items() if field not in partners.values()]


def _in_column_order(index: RunIndex, graph: str, fields: Fields) -> Fields:
    headings = index.run.manifest.headings.get(graph)
    columns = [
        NAME,
        OTHER_NAMES,
        *(column for table in (headings.tables if headings else ()) for column in table.columns),
    ]
    return {field: fields[field] for field in dict.fromkeys([*columns, *fields]) if field in fields}


def _correspondences(
    index: RunIndex, graph: str, other_graph: str, left: Fields, right: Fields
) -> list[tuple[str, str]]:
    """Return the pairs of a field of one graph and a field of the other that may be lined up, the surest first."""
    by_spelling = {field.casefold(): field for field in right}
    namesakes = [(field, field if field in right else by_spelling.get(field.casefold(), "")) for field in left]
    sure, loose = learned_pairs(index, graph, other_graph)
    return [(NAME, NAME), *sure, *namesakes, *loose]


def learned_pairs(index: RunIndex, graph: str, other_graph: str) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """Return the fields of two graphs that the run compares: those often equal in links, and the others."""
    learned = (index.run.manifest.figures.get("learned") or {}).get("fields", [])
    sure: list[tuple[str, str]] = []
    loose: list[tuple[str, str]] = []
    for own in sorted(learned, key=lambda own: -own["equal_in_links"]):
        by_graph = {own["graph"]: own["field"], own["other_graph"]: own["other_field"]}
        if graph != other_graph and by_graph.keys() == {graph, other_graph}:
            pairs = sure if own["equal_in_links"] >= MIN_EQUAL_IN_LINKS else loose
            pairs.append((by_graph[graph], by_graph[other_graph]))
    return sure, loose


def marked(value: str, others: list[str]) -> list[tuple[str, bool]]:
    """Cut a value into pieces, and say of each whether the closest of the other values lacks it.

    A word that has only moved is not marked, but a number is, as day and month may have changed places.
    """
    others = [other for other in others if len(other) <= MAX_MARKED_LENGTH]
    if not others or len(value) > MAX_MARKED_LENGTH:
        return [(value, False)]
    closest = max(others, key=lambda other: Indel.normalized_similarity(value.casefold(), other.casefold()))
    # In two scripts, marks would only repeat what anyone sees.
    if _scripts(value) and _scripts(closest) and not _scripts(value) & _scripts(closest):
        return [(value, False)]
    tokens = _TOKEN.findall(value)
    folded = [token.casefold() for token in tokens]
    other_tokens = [token.casefold() for token in _TOKEN.findall(closest)]
    unaligned = {edit.src_pos for edit in Indel.editops(folded, other_tokens) if edit.tag == "delete"}

    pieces: list[tuple[str, bool]] = []
    for position, (token, own) in enumerate(zip(tokens, folded, strict=True)):
        differs = position in unaligned and own[0].isalnum() and (own.isdigit() or own not in other_tokens)
        if pieces and pieces[-1][1] == differs:
            pieces[-1] = (pieces[-1][0] + token, differs)
        else:
            pieces.append((token, differs))
    return pieces


def _scripts(text: str) -> set[str]:
    """Return the scripts of a text's letters. A letter's name in Unicode begins with its script."""
    return {character_name(letter, "").partition(" ")[0] for letter in set(text) if letter.isalpha()}
