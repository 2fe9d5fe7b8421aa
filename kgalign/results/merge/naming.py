"""What labels, edge types and properties are called. Users' text stays as it is, as far as Neo4j can hold it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import unquote

import numpy as np
import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.merged import OWN_PREFIX, unreserved_label
from kgalign.data.vocabulary import TYPE, ending, is_iri
from kgalign.io.sources.relational.references import noun_forms
from kgalign.io.tables.table import words
from kgalign.results.merge.sources import Sources
from kgalign.text.placeholders import is_placeholder

MAX_CHARACTERS = 200
UNTYPED = "Entity"  # A node has this label if no source gives it a type.
MAX_LISTED = 20

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def labels_and_types(
    sources: Sources,
    entities: pd.DataFrame,
    relations: pd.DataFrame,
    renames: Mapping[str, str],
    prefixes: Sequence[str],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table of each node's `id` with each `label`, and the relations' crosswalk with their edges' `type`."""
    types = sources.attributes[sources.attributes["attribute"] == TYPE]
    owners = entities.take(types["entity"])
    typed = pd.DataFrame({"id": owners["class"].array, "place": sources.naming_places(owners["graph"]).array})
    typed["given"] = short_names(types["value"]).array
    real_types = [text for text in typed["given"].unique() if not is_placeholder(text, could_be_name=True)]
    typed = typed[typed["given"].isin(real_types)].sort_values(["place", "given"])
    untyped = pd.Index(entities["class"]).difference(typed["id"])
    labels = pd.concat([typed, pd.DataFrame({"id": untyped, "given": UNTYPED})], ignore_index=True)
    labels["label"] = labels["given"].map(_one_spelling(labels["given"].unique()))

    relations = relations.assign(given=_relation_names(relations))
    sizes = np.bincount(sources.run.facts[:, 1], minlength=len(relations))
    ranked = relations.assign(place=sources.naming_places(relations["graph"]), lack=-sizes)
    ranked = ranked.sort_values(["place", "lack", "rank"])
    relations["type"] = ranked.groupby("class")["given"].transform("first")

    known = [*labels["given"].unique(), *relations["given"].unique()]
    renames = _without_prefixes(renames, known, prefixes)
    _check_renames(renames, known)
    labels["label"] = _renamed(labels["given"], labels["label"], renames)
    labels["label"] = labels["label"].map({label: unreserved_label(label) for label in labels["label"].unique()})
    relations["type"] = _renamed(relations["given"], relations["type"], renames)
    return labels[["id", "label"]].drop_duplicates(), relations


def short_names(texts: pd.Series) -> pd.Series:
    """Return each text as a label, a type or a key. An IRI is cut to its last part."""
    distinct = pd.Series(texts.unique(), dtype="str")
    ends = ending(distinct)
    ends = ends.mask(is_iri(distinct), ends.map(unquote))
    names = {text: token(end or text) for text, end in zip(distinct, ends, strict=True)}
    return texts.map(names).astype("str")


def token(text: str) -> str:
    """Return the text on one line, and neither empty nor too long for a label, a type or a key."""
    return _CONTROL_CHARACTERS.sub(" ", text).strip()[:MAX_CHARACTERS].rstrip() or "_"


def free_key(name: str, taken: set[str]) -> str:
    """Return a property's key, with a number after it if it is `taken`, and an underscore before it if it is ours."""
    name = f"_{name}" if name.startswith(OWN_PREFIX) else name
    key = name
    number = 1
    while key in taken:
        number += 1
        key = f"{name}_{number}"
    return key


def _one_spelling(labels: Iterable[str]) -> dict[str, str]:
    """Return, for each label, the first one that differs from it only in letter case, spacing or a plural."""
    by_words: dict[str, str] = {}
    by_form: dict[str, str] = {}
    spellings = {}
    for label in labels:
        # A sign may be all that tells two types apart, as with C and C++.
        if not re.fullmatch(r"[^\W\d_]{3}([^\W\d]| )*", label):
            spellings[label] = label
            continue
        *start, noun = words(label).split()
        own = "".join([*start, noun])
        forms = sorted("".join([*start, form]) for form in noun_forms(noun, endings=("s", "es")))
        earlier = [by_words[form] for form in forms if form in by_words]
        spellings[label] = by_form.get(own) or next(iter(earlier), label)
        by_words.setdefault(own, spellings[label])
        for form in forms:
            by_form.setdefault(form, spellings[label])
    return spellings


def _relation_names(relations: pd.DataFrame) -> pd.Series:
    """Return each relation's name, or its id if it has no name or one that only spells the id out."""
    ids = short_names(relations["id"])
    spelled_out = ids.str.replace(r"[_\s]+", " ", regex=True).str.strip()
    has_own_name = (relations["name"] != "") & (relations["name"] != spelled_out)
    return relations["name"].map(token).astype("str").where(has_own_name, ids)


def _without_prefixes(renames: Mapping[str, str], known: list[str], prefixes: Sequence[str]) -> dict[str, str]:
    """Take the prefix off both sides of each rename whose old name is `known` only without it."""
    plain: dict[str, str] = {}
    for old, new in renames.items():
        prefix = next((prefix for prefix in ("", *prefixes) if old.removeprefix(prefix) in known), "")
        name = old.removeprefix(prefix)
        if name in plain:
            raise KgalignError(f"{name!r} is renamed twice, with and without its prefix")
        plain[name] = new.removeprefix(prefix)
    return plain


def _check_renames(renames: Mapping[str, str], known: list[str]) -> None:
    for old, new in renames.items():
        if old not in known:
            listed = ", ".join(list(dict.fromkeys(known))[:MAX_LISTED])
            raise KgalignError(f"there is no label or edge type {old!r} to rename; there are {listed}")
        if token(new) != new:
            raise KgalignError(
                f"{new!r} cannot be a label or an edge type: use 1 to {MAX_CHARACTERS} characters on one line, "
                "with no space at an end"
            )


def _renamed(given: pd.Series, merged: pd.Series, renames: Mapping[str, str]) -> pd.Series:
    """Return the merged names under the user's renames, in which any source's name stands for the merged one."""
    pairs = pd.DataFrame({"given": given, "merged": merged}).drop_duplicates().itertuples(index=False)
    new_names = {name: renames[old] for old, name in pairs if old in renames}
    return merged.map(new_names).astype("str").fillna(merged)
