"""A merged graph as the files of `neo4j-admin database import`, with a file of the arguments that import them."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from pathlib import Path

from kgalign.data.merged import Properties, PropertyGraph
from kgalign.io.merged.file_names import node_file_stems
from kgalign.io.sources.tools.neo4j_admin import ARGUMENTS, RARE_DELIMITER, USUAL_DELIMITER
from kgalign.text.cells import as_text

EDGES = "edges.csv"
TYPES = {str: "string", int: "long", float: "double", bool: "boolean", date: "date", datetime: "datetime"}
# In a heading, the importer takes round and curly brackets for its own.
BRACKETS = str.maketrans("({)}", "[[]]")

Row = tuple[Sequence[object], Properties]
"""The cells that say which node or edge it is, and its properties."""


def save_for_import(graph: PropertyGraph, folder: Path) -> None:
    """Write a file of edges, and one of nodes for each label. A node is in that of its first label."""
    by_label: dict[str, list[Row]] = defaultdict(list)
    for node, labels, properties in graph.nodes[["id", "labels", "properties"]].to_numpy():
        by_label[labels[0]].append(((node, labels), properties))
    edges = [(ends, properties) for *ends, properties in graph.edges[["start", "end", "type", "properties"]].to_numpy()]
    has_usual_delimiter = any(map(_has_usual_delimiter, [*by_label.values(), edges]))
    delimiter = RARE_DELIMITER if has_usual_delimiter else USUAL_DELIMITER

    folder.mkdir()
    arguments = ["--multiline-fields=true", f"--array-delimiter=U+{ord(delimiter):04X}"]
    for label, stem in node_file_stems(by_label).items():
        _save(folder / f"{stem}.csv", ["id:ID", ":LABEL"], by_label[label], delimiter)
        arguments.append(f"--nodes={stem}.csv")
    if edges:
        _save(folder / EDGES, [":START_ID", ":END_ID", ":TYPE"], edges, delimiter)
        arguments.append(f"--relationships={EDGES}")
    (folder / ARGUMENTS).write_text("\n".join(arguments) + "\n", "utf-8")


def _has_usual_delimiter(rows: Iterable[Row]) -> bool:
    """Say whether an item of any list holds a semicolon, which the format has no way to escape."""
    lists = (cell for ends, properties in rows for cell in (*ends, *properties.values()) if isinstance(cell, list))
    return any(isinstance(item, str) and USUAL_DELIMITER in item for items in lists for item in items)


def _save(path: Path, headings: list[str], rows: Sequence[Row], delimiter: str) -> None:
    def text(value: object) -> str:
        if isinstance(value, list):
            return delimiter.join(as_text(item).replace(RARE_DELIMITER, " ") for item in value)
        return as_text(value)

    examples = {key: value for _, properties in rows for key, value in properties.items()}
    keys = sorted(examples)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*headings, *(f"{_name(key, keys)}:{_type(examples[key])}" for key in keys)])
        writer.writerows(map(text, (*ends, *map(properties.get, keys))) for ends, properties in rows)


def _name(key: str, keys: Sequence[str]) -> str:
    """Return the key as a heading can hold it. No other key becomes the same."""
    name = key.translate(BRACKETS)
    if name == key:
        return key
    return name if sum(other.translate(BRACKETS) == name for other in keys) == 1 else f"{name} {keys.index(key) + 1}"


def _type(value: object) -> str:
    if isinstance(value, list):
        return f"{_type(value[0])}[]"
    return "localdatetime" if isinstance(value, datetime) and value.tzinfo is None else TYPES[type(value)]
