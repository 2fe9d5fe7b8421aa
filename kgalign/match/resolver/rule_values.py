"""The values in the columns of keys and never-differ rules, as the texts by which those rules compare them."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from kgalign.data.dataset import empty_table
from kgalign.data.parameters.values import ValueParameters
from kgalign.data.rules.cells import column_values
from kgalign.data.rules.rule import Rule
from kgalign.match.values.labels import optional_labels, without_labels
from kgalign.match.values.placeholders import are_placeholders
from kgalign.store.state import State
from kgalign.text.cell_reading import cleaned
from kgalign.text.column_formats import ColumnFormat, infer_format
from kgalign.text.literals import Literal, read_column


class RuleReading(State):
    """How the columns of one rule are read. A few rows could not show that."""

    labels: list[str] = []
    formats: dict[int, ColumnFormat] = {}
    """The format of each of the rule's columns, by its number."""
    remarks: list[str] = []


def rule_values(rule: Rule, entities: pd.DataFrame, attributes: pd.DataFrame, reading: RuleReading) -> pd.DataFrame:
    """Return each `row` with each `text` that a rule compares it by, and the number of its column as `attribute`.

    A value that reads as missing, or is a remark, is left out.
    """
    table = _written_values(rule, entities, attributes)
    values = without_labels(table, reading.labels)
    texts = np.empty(len(table), object)
    for column, rows in table.groupby("attribute").indices.items():
        texts[rows] = _strict_texts(values.take(rows), reading.formats.get(column))
    table = table.assign(text=pd.array(texts, "str"))
    return table[~table["text"].isin(["", *reading.remarks])].drop_duplicates(["row", "text"])


def rule_readings(rules: Sequence[Rule], entities: pd.DataFrame, attributes: pd.DataFrame) -> list[RuleReading]:
    """Find out from all their values how the columns of each rule are to be read."""
    return [_reading(rule, entities, attributes) if rule.is_constraint else RuleReading() for rule in rules]


def _reading(rule: Rule, entities: pd.DataFrame, attributes: pd.DataFrame) -> RuleReading:
    written = _written_values(rule, entities, attributes)
    labels = optional_labels(written)
    by_column = without_labels(written, labels).groupby(written["attribute"])
    formats = {column: infer_format(list(map(cleaned, cells.unique()))) for column, cells in by_column}
    table = rule_values(rule, entities, attributes, RuleReading(labels=labels, formats=formats))
    # A frequent value without a digit, among numbers that are unique, is a remark such as "pending".
    is_frequent = are_placeholders(pd.factorize(table["text"])[0], table["attribute"].to_numpy(), ValueParameters())
    has_digit = table["text"].str.contains(r"\d").to_numpy(bool)
    is_remark = is_frequent & ~has_digit & (has_digit.sum() > len(has_digit) / 2)
    return RuleReading(labels=labels, formats=formats, remarks=sorted(set(table["text"][is_remark])))


def _written_values(rule: Rule, entities: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    if not rule.present_columns:
        return empty_table({"attribute": "int64", "row": "int64", "value": "str"})
    columns = [column_values(column, entities, attributes) for column in rule.present_columns]
    return pd.concat(columns, keys=range(len(columns)), names=["attribute", "row"]).rename("value").reset_index()


def _strict_texts(cells: pd.Series, known: ColumnFormat | None) -> np.ndarray:
    positions, distinct = pd.factorize(cells)
    literals, found = read_column(distinct.tolist(), known)
    texts = [_strict_text(*read, found.kind) for read in zip(distinct, literals, strict=True)]
    return np.asarray(np.array(texts, object)[positions])


def _strict_text(cell: str, literal: Literal, kind: str) -> str:
    """Return what a value is compared by. A rule has the last word, so no spelling that could matter is dropped."""
    is_words = np.isnan(literal.number) and np.isnan(literal.day) and kind in ("code", "text")
    if not is_words or not literal.text:
        return literal.text.replace(" ", "")
    if "@" in cell:
        return cell.strip().casefold().removeprefix("mailto:")
    # Transliteration gives many Chinese characters one spelling.
    ideographs = re.findall(r"[\u3400-\u9fff]", unicodedata.normalize("NFKC", cell))
    return "".join([literal.text.replace(" ", ""), *ideographs])
