"""Entities that each have values in some named fields: the rows of a wide table, or nodes with properties."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from kgalign.core.errors import InputError
from kgalign.core.results import Reading
from kgalign.core.vocabulary import TYPE
from kgalign.readers.assemble import FACT_COLUMNS
from kgalign.readers.sources import headings
from kgalign.readers.sources.headings import is_numbering, is_other_name
from kgalign.readers.sources.statements import VALUE_COLUMNS, Statements, rows
from kgalign.readers.table import called, words


@dataclass(frozen=True)
class Roles:
    """The fields whose part is already settled. Those of the name are guessed if there are none."""

    key: Sequence[str] = ()
    name: Sequence[str] = ()
    relations: Sequence[str] = ()  # Their values are ids of entities.
    types: Mapping[str, str] = field(default_factory=dict)  # of values, as the source states them


def id_field(fields: Sequence[str], unique: Sequence[str], first: Sequence[str]) -> str | None:
    """Guess the id. In the `unique` fields each record has its own value, and `first` are those to fall back on."""
    found = [own for name in headings.IDS for own in fields if words(own) == name and (name == "id" or own in unique)]
    found += [own for own in unique if is_numbering(own)]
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
    kind = called(headings.TYPES, (own for own in by_field if own not in (TYPE, *name, *roles.key)))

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

    if parts := _name_parts(values):
        whole = called(("full name", "fullname", "name", "display name"), (own for own in values if own not in parts))
        return [whole] if whole and 2 * len(values[whole]) >= len(values[parts[-1]]) else parts
    fields = sorted(values)
    for spelling in headings.NAMES:
        if (own := called([spelling], fields)) and (spelling == "name" or is_varied(own)):
            return [own]
    of_something = [own for own in fields if words(own).endswith(" name") and not is_other_name(own)]
    return of_something if len(of_something) == 1 and is_varied(of_something[0]) else []


def _name_parts(values: Mapping[str, pd.Series]) -> list[str]:
    """Return the fields of a person's given, middle and family names. `name` may be either end, or the whole."""
    wordy = [own for own, cells in values.items() if own != TYPE and cells.head(100).str.contains(r"\d").mean() < 0.5]
    given = called(headings.GIVEN_NAMES, wordy)
    family = called(headings.FAMILY_NAMES, (own for own in wordy if own != given))
    if (
        not given
        or not family
        or (words(given), words(family))
        in (("name", "family"), ("name", "nom"), ("nombre", "name"), ("nome", "name"), ("имя", "name"))
    ):
        return []
    for whole, part in ((given, family), (family, given)):
        known = set(values[part].str.casefold())
        sample = values[whole].sort_values().iloc[:: len(values[whole]) // 200 + 1].str.casefold().tolist()
        holds_part = [" " in text and not known.isdisjoint(text.replace(",", " ").split()) for text in sample]
        if words(whole) in headings.NAMES and 2 * sum(holds_part) > len(sample):
            return []
    parts = [own for own in (given, called(headings.MIDDLE_NAMES, wordy), family) if own]
    return parts[::-1] if family == "姓" else parts


def _joined_name(parts: list[pd.DataFrame], attribute: str) -> pd.DataFrame:
    """Join the parts that stand on one line, or where there are no lines those of one id."""
    if len(parts) == 1:
        return parts[0]
    columns = [own.rename_axis("line").set_index("id", append=True)["value"].sort_values() for own in parts]
    table = pd.concat([own[~own.index.duplicated()] for own in columns], axis=1, ignore_index=True).fillna("")
    names = table[0].str.cat(table.iloc[:, 1:], sep=" ")
    return names.rename("value").reset_index("id").assign(attribute=attribute)[list(VALUE_COLUMNS)]
