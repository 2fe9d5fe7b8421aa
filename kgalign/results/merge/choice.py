"""The rules by which a property gets its value where the sources give several."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.merged import ALIASES, NAME
from kgalign.io.tables.table import words
from kgalign.results.merge.cells import moment, with_zone
from kgalign.results.merge.naming import MAX_LISTED
from kgalign.text.column_formats import YEARS

GRAPH = "graph"
COMMONEST = "commonest"
NEWEST = "newest"
ALL = "all"
EVERY_PROPERTY = "*"
MIN_SINGLE_SHARE = 0.9  # A property is a list unless this share of the source rows that have it have just one value.

_DATE_OF_CHANGE = re.compile(r"\b(updated?|modified|changed|timestamp|as of|last ?(updated?|modified|seen))\b")


class Rule(NamedTuple):
    kind: str
    argument: str = ""
    """This is the preferred graph, or the properties that date a row, with commas between them."""

    def __str__(self) -> str:
        return f"{self.kind}:{self.argument}" if self.argument else self.kind

    @property
    def dating_properties(self) -> list[str]:
        return [name.strip() for name in self.argument.split(",")] if self.kind == NEWEST and self.argument else []


class Choices:
    """The user's rules, each under a property's key or the name of any of its attributes, in any letter case."""

    def __init__(self, rules: Mapping[str, str], graphs: Sequence[str]) -> None:
        self._graphs = graphs
        self._rules = {name: self._parsed(text) for name, text in rules.items()}
        if any(name.casefold() == NAME and rule.kind == ALL for name, rule in self._rules.items()):
            raise KgalignError(f"a node has one {NAME}, and all its others are in {ALIASES}; choose by another rule")

    def check(self, properties: pd.DataFrame) -> None:
        """Refuse a rule that names no `property` or `attribute` of the table, or that finds nothing to date by."""
        names = [name for name in self._rules if name != EVERY_PROPERTY]
        names += [name for rule in self._rules.values() for name in rule.dating_properties]
        for name in names:
            if not _properties_named([name], properties):
                listed = ", ".join(properties["property"].unique()[:MAX_LISTED])
                raise KgalignError(f"there is no property {name!r}; the properties are {listed}")
        if Rule(NEWEST) in self._rules.values() and not _dating_properties(Rule(NEWEST), properties):
            raise KgalignError(
                f"no property is called like `updated`; name the one that dates a row: {NEWEST}:PROPERTY"
            )

    def apply(self, values: pd.DataFrame) -> pd.DataFrame:
        """Return the values, the best of each `id` and `property` first, with three more columns.

        They are the property's `rule`, whether it `is_list`, and whether the value is `chosen`. A value's `member` is
        its source row, and `rank` orders the rows that agree equally well with the others.
        """
        is_real = values["same"] != ""
        owner = values.groupby(["id", "property"]).ngroup()
        same = pd.factorize(values["same"])[0]
        has_several = _has_several(values[is_real])
        rules = self._rules_of(values, has_several)
        kinds = values["property"].map({key: rule.kind for key, rule in rules.items()})
        is_list = values["property"].isin(has_several) | (kinds == ALL)

        votes = values["member"].groupby([owner, same]).transform("size")
        preference = np.where(kinds == COMMONEST, -votes, self._preferences(values, rules))
        places = pd.Index(self._graphs).get_indexer(values["graph"])
        # Every property ranks the rows alike, so that values which belong together come from one row.
        best_row = (values["rank"], -_agreements(values, owner, same), places)
        best_value_in_row = (np.where(is_list, 0, pd.factorize(values["value"], sort=True)[0]), -votes)
        order = np.lexsort((*best_value_in_row, *best_row, preference, values["is_doubtful"], ~is_real, owner))

        ranked = pd.DataFrame({"owner": owner, "same": same, "member": values["member"]}).take(order)
        best = ranked.groupby("owner")[["same", "member"]].transform("first").sort_index()
        is_in_best_row = (values["member"] == best["member"]).groupby([owner, same]).transform("any")
        chosen = is_real & ((kinds == ALL) | (best["same"] == same) | (is_list & is_in_best_row))
        texts = values["property"].map({key: str(rule) for key, rule in rules.items()}).astype("str")
        return values.assign(rule=texts, is_list=is_list, chosen=chosen).take(order).reset_index(drop=True)

    def _parsed(self, text: str) -> Rule:
        kind, _, argument = text.partition(":")
        if kind == GRAPH and argument not in self._graphs:
            raise KgalignError(f"there is no graph {argument!r} to prefer; the graphs are {', '.join(self._graphs)}")
        if kind not in (GRAPH, NEWEST) and text not in (COMMONEST, ALL):
            raise KgalignError(f"{text!r} is no rule; use {GRAPH}:NAME, {COMMONEST}, {NEWEST}[:PROPERTY] or {ALL}")
        return Rule(kind, argument)

    def _rules_of(self, values: pd.DataFrame, has_several: list[str]) -> dict[str, Rule]:
        """Return each property's rule. One for every property leaves the lists whole, and the name single."""
        fields = values[["property", "attribute"]].drop_duplicates()
        first_graph = Rule(GRAPH, self._graphs[0])
        default = self._rules.get(EVERY_PROPERTY, first_graph)
        rules = dict.fromkeys(fields["property"], default) | dict.fromkeys(has_several, Rule(ALL))
        if default.kind == ALL and NAME in rules:
            rules[NAME] = first_graph
        for name, rule in self._rules.items():
            rules |= dict.fromkeys(_properties_named([name], fields), rule)
        return rules

    def _preferences(self, values: pd.DataFrame, rules: dict[str, Rule]) -> np.ndarray:
        """Return a number for each value that is lowest where a preferred graph or the newest row gives it."""
        preferences = np.zeros(len(values))
        for rule in set(rules.values()):
            is_under_rule = values["property"].isin([key for key in rules if rules[key] == rule]).to_numpy()
            if rule.kind == GRAPH:
                preferences[is_under_rule] = values["graph"][is_under_rule] != rule.argument
            elif rule.kind == NEWEST:
                seconds = values["member"][is_under_rule].map(_row_times(values, rule))
                preferences[is_under_rule] = -seconds.astype(float).fillna(-np.inf)
        return preferences


def _agreements(values: pd.DataFrame, owner: pd.Series, same: np.ndarray) -> np.ndarray:
    """Return, for each value, how many other rows share a value with its row, summed over the row's properties.

    `owner` numbers each property of each node or edge, and `same` numbers the distinct values.
    """
    is_sure = (values["same"] != "") & ~values["is_doubtful"]
    given = pd.DataFrame({"owner": owner, "same": same, "member": values["member"]})[is_sure].drop_duplicates()
    given["others"] = given.groupby(["owner", "same"])["member"].transform("size") - 1
    by_member = given.groupby(["member", "owner"])["others"].max().groupby("member").sum()
    return np.asarray(by_member.reindex(values["member"], fill_value=0))


def _has_several(values: pd.DataFrame) -> list[str]:
    """Return the properties in which the source rows often have several values."""
    is_single = values.groupby(["property", "member"]).size() == 1
    shares = is_single.groupby("property").mean()
    return list(shares.index[shares < MIN_SINGLE_SHARE])


def _properties_named(names: Sequence[str], fields: pd.DataFrame) -> list[str]:
    """Return the properties with these keys, or for a name that is no key, those with an attribute of that name."""
    found: list[str] = []
    for name in names:
        is_named = fields["property"] == name
        for column in ("property", "attribute"):
            if not is_named.any():
                is_named = fields[column].str.lower() == name.lower()
        found += fields["property"][is_named].unique().tolist()
    return found


def _dating_properties(rule: Rule, fields: pd.DataFrame) -> list[str]:
    if rule.argument:
        return _properties_named(rule.dating_properties, fields)
    return [
        key
        for key, attribute in fields[["property", "attribute"]].to_numpy()
        if _DATE_OF_CHANGE.search(words(attribute))
    ]


def _row_times(values: pd.DataFrame, rule: Rule) -> pd.Series:
    """Return the latest time of each `member` that has one, in seconds since 1970."""
    keys = _dating_properties(rule, values[["property", "attribute"]].drop_duplicates())
    dated = values[values["property"].isin(keys) & (values["same"] != "")]
    seconds = pd.Series(map(_seconds, dated["value"], dated["day"], dated["number"]), dated["member"], float)
    if len(seconds) and seconds.isna().all():
        raise KgalignError(f"{', '.join(keys)} holds no dates, so it cannot tell which row is the newest")
    return seconds.groupby("member").max()


def _seconds(value: str, day: float, number: float) -> float:
    """Return the time in a cell. A number that is no year, such as a version, counts as it is."""
    if not np.isnan(number):
        return datetime(int(number), 1, 1, tzinfo=UTC).timestamp() if number in YEARS else number
    try:
        return with_zone(moment(value, day)).timestamp()
    except ValueError:
        return np.nan
