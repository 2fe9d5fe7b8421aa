"""Entities that each have values in some named fields: the rows of a wide table, or nodes with properties."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError, NoIdError
from kgalign.data.progress import log
from kgalign.data.results import Reading
from kgalign.data.table_shapes import TableShape
from kgalign.data.vocabulary import TYPE
from kgalign.io.ids import among
from kgalign.io.parts import FACT_COLUMNS, VALUE_COLUMNS
from kgalign.io.sources import headings
from kgalign.io.sources.headings import is_id_heading, is_other_name
from kgalign.io.sources.name_fields import listed_names, name_fields, qualified_name_fields
from kgalign.io.sources.statements import Statements, text_table
from kgalign.io.tables.table import find_heading, words

MAX_SUGGESTED_FIELDS = 9


@dataclass(frozen=True)
class Roles:
    """The fields whose role is already known. Those of the name are guessed if there are none."""

    key: Sequence[str] = ()
    name: Sequence[str] = ()
    relations: Sequence[str] = ()
    """The values of these fields are ids of entities."""
    types: Mapping[str, str] = field(default_factory=dict)
    """The type of each field for which the source states one."""


def id_field(fields: Sequence[str], unique: Sequence[str], fallbacks: Sequence[str]) -> str | None:
    """Guess the field that holds the id. In the `unique` fields, each record has a value of its own."""
    candidates = []
    for spelling in headings.IDS:
        candidates += [name for name in fields if words(name) == spelling and (spelling == "id" or name in unique)]
    candidates += filter(is_id_heading, unique)
    candidates.sort(key=lambda name: words(name) in headings.ROW_NUMBERS)
    candidates += [name for name in fallbacks if name in unique]
    return candidates[0] if candidates else None


def no_id_error(place: Path, unique: Sequence[str], advice: str = "") -> InputError:
    if unique:
        options = f"it could be {' or '.join(unique[:MAX_SUGGESTED_FIELDS])}"
    else:
        options = "none has a value of its own for every entity"
    cause = f"cannot tell which column or property is the id: {options}"
    return NoIdError(place, None, f"{cause}; use --id-column{advice}")


def record_statements(place: Path, cells: pd.DataFrame, ids: pd.Series, roles: Roles) -> Statements:
    """Sort `cells`, which has the columns id, attribute and value, into names, types, facts and other values.

    A key such as an ISBN stays a value, and one that is called like an id does not.
    A type, and the parts of a name, stay values too.
    """
    cells = cells.loc[cells["value"] != "", list(VALUE_COLUMNS)]
    is_fact = cells["attribute"].isin(roles.relations)
    facts = cells[is_fact].set_axis(FACT_COLUMNS, axis=1)
    cells = cells[~is_fact]
    by_field = dict(iter(cells.groupby("attribute", sort=False)))

    name = _name_of(place, by_field, roles.name)
    other_names = _second_name_field(by_field, name)
    other_names += sorted(own for own in by_field if is_other_name(own) and own not in name)
    names = [text_table(VALUE_COLUMNS)]
    if name:
        names.append(_joined_name([by_field[part] for part in name], " + ".join(name)).sort_values("value"))
    for own in other_names:
        names.append((listed_names(by_field[own]) if is_other_name(own) else by_field[own]).sort_values("value"))

    left_out = [*other_names, *filter(is_id_heading, roles.key)]
    if len(name) == 1:
        left_out += name
    values = [cells[~cells["attribute"].isin(left_out)]]
    type_field = find_heading(headings.TYPES, (own for own in by_field if own not in (TYPE, *name, *roles.key)))
    if type_field:
        values.append(by_field[type_field].assign(attribute=TYPE))

    origins = {
        "id": " + ".join(roles.key),
        "name": " + ".join(name),
        "further names": ", ".join(other_names),
        "type": type_field,
    }
    notes = tuple(f"{what} from {origin}" for what, origin in origins.items() if origin)
    shape = TableShape(
        key=tuple(roles.key), name_columns=tuple(name), further_names=tuple(other_names), type_column=type_field
    )
    return Statements(
        place,
        ids.to_frame("id"),
        facts,
        pd.concat(values),
        pd.concat(names),
        types={("entity", attribute): stated for attribute, stated in roles.types.items()},
        readings=[Reading(place.name, "entities", notes)],
        shapes=[shape],
    )


def _name_of(place: Path, by_field: Mapping[str, pd.DataFrame], stated: Sequence[str]) -> list[str]:
    """Return the fields that make the name: those stated, or else a guess. Warn if several could be it."""
    name = [part for part in stated if part in by_field]
    if not name:
        name = name_fields({heading: cells["value"] for heading, cells in by_field.items()})
    candidates = qualified_name_fields(by_field)
    if candidates and not name:
        log.warning("%s: cannot tell if the name is in %s; say so with --name-column", place, " or ".join(candidates))
    return name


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
