"""Entities that each have a value for some named fields: the rows of a wide table, or nodes with properties."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from kgalign.core.errors import InputError
from kgalign.core.settings import Columns
from kgalign.readers.sources.statements import VALUE_COLUMNS, Statements, rows

IDS = ("id", "uri", "iri", "identifier", "identifiant", "key", "uuid", "uid", "guid", "column 1", "row", "index")
NAMES = (
    *("name", "pref label", "label", "full name", "display name", "title", "nom", "libellé", "titre", "nombre"),
    *("título", "nome", "titolo", "naam", "bezeichnung", "titel", "название", "имя", "名前", "名称", "이름"),
)
_OTHER_NAME = re.compile(r"(alias|synonym|alt label|(other|alt|alternative) name)(e?s)?|(name|label) (?!id|no)[a-z]{2}")
_NUMBERING = re.compile(r".* (id|key|uuid)|\w{4,}id|id .*|no|nr")


def words(field: str) -> str:
    """prefLabel, PREF_LABEL and pref-label are all "pref label"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", field))).casefold()


def find(wanted: str | None, fields: Iterable[str]) -> str | None:
    """The field of this name, in any letter case."""
    found = [field for field in fields if wanted and field.casefold() == wanted.casefold()]
    return wanted if wanted in found else next(iter(found), None)


def id_field(
    place: Path, fields: Sequence[str], unique: Sequence[str], wanted: str | None, first: Sequence[str]
) -> str:
    """`unique` are the fields in which every record has a value of its own, and `first` those to fall back on."""
    if wanted and not find(wanted, fields):
        raise InputError(place, None, f"has no column or property {wanted!r}; it has {', '.join(fields[:30])}")
    found = [find(wanted, fields)]
    found += [field for name in IDS for field in fields if words(field) == name and (name == "id" or field in unique)]
    found += [field for field in unique if _is_numbering(field)] + [field for field in first if field in unique]
    if chosen := next(filter(None, found), None):
        return chosen
    options = f"it could be {' or '.join(unique[:9])}" if unique else "none has a value of its own for every entity"
    raise InputError(place, None, f"cannot tell which column or property is the id: {options}; use --id-column")


def _is_numbering(field: str) -> bool:
    return words(field) in IDS or bool(_NUMBERING.fullmatch(words(field)))


def record_statements(place: Path, cells: pd.DataFrame, ids: pd.Series, key: str | None, said: Columns) -> Statements:
    """`cells` has the columns id, attribute and value. A `key` such as an ISBN stays a value; a numbering does not."""
    cells = cells[cells["value"] != ""]
    fields = cells["attribute"].unique().tolist()
    relations = [field for wanted in said.relations if (field := find(wanted, fields))]
    names = _name_fields(cells[~cells["attribute"].isin(relations)], find(said.name, fields))
    facts = cells[cells["attribute"].isin(relations)]
    left_out = [*relations, *names, *([key] if key and _is_numbering(key) else [])]
    named = [cells[cells["attribute"] == field].sort_values("value") for field in names]
    return Statements(
        place,
        ids.to_frame("id"),
        facts.set_axis(["subject", "relation", "object"], axis=1),
        cells[~cells["attribute"].isin(left_out)],
        pd.concat([rows(VALUE_COLUMNS), *named]),
    )


def _name_fields(cells: pd.DataFrame, chosen: str | None) -> list[str]:
    """The one that holds names, then those with further names. A "title" that is mostly Mr or Dr holds none."""
    values = cells.groupby("attribute", sort=True)["value"]
    fields = {words(field): field for field in values.size().index}
    varied = (2 * values.nunique() > values.size()).to_dict()
    found = [fields[name] for name in NAMES if name in fields and (name == "name" or varied[fields[name]])]
    of_something = [
        field for name, field in fields.items() if name.endswith(" name") and not _OTHER_NAME.fullmatch(name)
    ]
    # company_name is the name, but first_name beside last_name is not.
    found += [field for field in of_something if len(of_something) == 1 and varied[field]]
    first = [chosen] if chosen else found[:1]
    return first + [field for name, field in fields.items() if _OTHER_NAME.fullmatch(name) and field not in first]
