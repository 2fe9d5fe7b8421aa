"""Entities that each have values in some named fields: the rows of a wide table, or nodes with properties."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.progress import log
from kgalign.data.results import Reading
from kgalign.data.vocabulary import TYPE
from kgalign.io.assemble import FACT_COLUMNS
from kgalign.io.sources import headings
from kgalign.io.sources.headings import is_numbering, is_other_name
from kgalign.io.sources.statements import VALUE_COLUMNS, Statements, among, rows
from kgalign.io.tables.table import find_heading, words

_WHOLE_NAMES = ("full name", "fullname", "name", "display name")


@dataclass(frozen=True)
class Roles:
    """The fields whose part is already settled. Those of the name are guessed if there are none."""

    key: Sequence[str] = ()
    name: Sequence[str] = ()
    relations: Sequence[str] = ()  # Their values are ids of entities.
    types: Mapping[str, str] = field(default_factory=dict)  # of values, as the source states them


def id_field(fields: Sequence[str], unique: Sequence[str], first: Sequence[str]) -> str | None:
    """Guess the id. In the `unique` fields each record has its own value, and `first` are those to fall back on."""
    named_like_id = [
        own for name in headings.IDS for own in fields if words(own) == name and (name == "id" or own in unique)
    ]
    found = named_like_id + [own for own in unique if is_numbering(own)]
    found.sort(key=lambda own: words(own) in headings.ROW_NUMBERS)
    found += [own for own in first if own in unique]
    return next(iter(found), None)


def no_id(place: Path, unique: Sequence[str], advice: str = "") -> InputError:
    options = f"it could be {' or '.join(unique[:9])}" if unique else "none has a value of its own for every entity"
    return InputError(
        place, None, f"cannot tell which column or property is the id: {options}; use --id-column{advice}"
    )


def record_statements(place: Path, cells: pd.DataFrame, ids: pd.Series, roles: Roles) -> Statements:
    """Sort `cells`, which has the columns id, attribute and value, into names, types, facts and other values.

    A key such as an ISBN stays a value, and one that is called like an id does not.
    A type, and the parts of a name, stay values too.
    """
    cells = cells.loc[cells["value"] != "", list(VALUE_COLUMNS)]
    is_fact = cells["attribute"].isin(roles.relations)
    facts, cells = cells[is_fact].set_axis(FACT_COLUMNS, axis=1), cells[~is_fact]
    by_field = dict(iter(cells.groupby("attribute", sort=False)))
    name = [own for own in roles.name if own in by_field] or name_fields(
        {key: own["value"] for key, own in by_field.items()}
    )
    others = sorted(own for own in by_field if is_other_name(own) and own not in name)
    others = _second_name_field(by_field, name) + others
    if not name and (candidates := _names_of_something(by_field)):
        log.warning("%s: cannot tell if the name is in %s; say so with --name-column", place, " or ".join(candidates))
    kind = find_heading(headings.TYPES, (own for own in by_field if own not in (TYPE, *name, *roles.key)))

    names = [_joined_name([by_field[own] for own in name], " + ".join(name))] if name else []
    names += [by_field[own] for own in others]
    left_out = [*others, *filter(is_numbering, roles.key), *(name if len(name) == 1 else [])]
    values = [cells[~cells["attribute"].isin(left_out)], *([by_field[kind].assign(attribute=TYPE)] if kind else [])]
    notes = {"id": " + ".join(roles.key), "name": " + ".join(name), "further names": ", ".join(others), "type": kind}
    return Statements(
        place,
        ids.to_frame("id"),
        facts,
        pd.concat(values),
        pd.concat([rows(VALUE_COLUMNS), *(own.sort_values("value") for own in names)]),
        types={("entity", attribute): stated for attribute, stated in roles.types.items()},
        readings=[Reading(place.name, "entities", tuple(f"{what} from {own}" for what, own in notes.items() if own))],
    )


def name_fields(values: Mapping[str, pd.Series]) -> list[str]:
    """Guess the field that holds the name, or the fields that hold its parts. `values` has no empty ones."""

    def is_varied(own: str) -> bool:
        """A title that is mostly Mr or Dr is no name."""
        return bool(2 * values[own].nunique() > len(values[own]))

    if parts := _name_parts(values, headings.NAME_PAIRS):
        whole = find_heading(_WHOLE_NAMES, (own for own in values if own not in parts))
        return [whole] if whole and 2 * len(values[whole]) >= len(values[parts[-1]]) else parts
    fields = sorted(values)
    if not find_heading(_WHOLE_NAMES, fields) and (parts := _name_parts(values, headings.BARE_NAME_PAIRS)):
        return parts
    for spelling in headings.NAMES:
        if (whole := find_heading([spelling], fields)) and (spelling == "name" or is_varied(whole)):
            return [whole]
    of_something = _names_of_something(fields)
    return of_something if len(of_something) == 1 and is_varied(of_something[0]) else []


def _names_of_something(fields: Iterable[str]) -> list[str]:
    return [field for field in fields if words(field).endswith(" name") and not is_other_name(field)]


def _name_parts(values: Mapping[str, pd.Series], pairs: Sequence[tuple[str, str]]) -> list[str]:
    """Return the fields of a person's given, middle and family names, by their usual headings or by one of `pairs`."""
    candidates = [(find_heading(headings.GIVEN_NAMES, values), find_heading(headings.FAMILY_NAMES, values))]
    candidates += [(find_heading([given], values), find_heading([family], values)) for given, family in pairs]
    for given, family in candidates:
        if given and family and _are_name_parts(values, given, family):
            parts = list(filter(None, (given, find_heading(headings.MIDDLE_NAMES, values), family)))
            return parts[::-1] if family == "姓" else parts
    return []


def _are_name_parts(values: Mapping[str, pd.Series], given: str, family: str) -> bool:
    """Say whether two fields hold words, and neither is a whole name that has the other in it."""
    for field_name, other in ((given, family), (family, given)):
        cells = values[field_name]
        if cells.str.contains(r"\d").mean() > 0.5:
            return False
        if words(field_name) in headings.NAMES:
            known = set(values[other].str.casefold())
            sample = cells.sort_values().iloc[:: len(cells) // 200 + 1].str.casefold().tolist()
            holds_other = [" " in text and not known.isdisjoint(text.replace(",", " ").split()) for text in sample]
            if 2 * sum(holds_other) > len(sample):
                return False
    return True


def _second_name_field(by_field: Mapping[str, pd.DataFrame], name: Sequence[str]) -> list[str]:
    """Return a field that names only entities without `name`, as `title` does the films among a graph's people."""
    second = find_heading(headings.NAMES, (own for own in by_field if own not in name))
    if not name or not second or among(by_field[second]["id"], by_field[name[0]]["id"]).any():
        return []
    return [second]


def _joined_name(parts: list[pd.DataFrame], attribute: str) -> pd.DataFrame:
    """Join the parts that stand on one line, or where there are no lines those of one id."""
    if len(parts) == 1:
        return parts[0]
    columns = [own.rename_axis("line").set_index("id", append=True)["value"].sort_values() for own in parts]
    table = pd.concat([own[~own.index.duplicated()] for own in columns], axis=1, ignore_index=True).fillna("")
    names = table[0].str.cat(table.iloc[:, 1:], sep=" ")
    return names.rename("value").reset_index("id").assign(attribute=attribute)[list(VALUE_COLUMNS)]
