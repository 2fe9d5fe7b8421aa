"""Links in SSSOM's TSV format, whose ids are CURIEs, and SSSOM's terms for how a link was made."""

import re
from dataclasses import replace
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import yaml

from kgalign.data.errors import InputError
from kgalign.data.progress import log
from kgalign.data.vocabulary import MINTED, OWL, SKOS
from kgalign.io.links.formats.iris import link_iris
from kgalign.io.links.formats.mappings import (
    DIFFERENT,
    ENDS,
    EQUIVALENCES,
    SAME,
    TOOL,
    LinksFile,
    certain_predicates,
    prediction_status,
)
from kgalign.io.links.verdicts.wording import NO, is_false
from kgalign.io.tables.delimited import grid_of, save_spreadsheet_tsv
from kgalign.io.tables.formats import is_delimited
from kgalign.io.tables.grid import folded_heading
from kgalign.reviews.link_table import ACCEPTED, KNOWN, PREDICTED
from kgalign.text import missing

SSSOM = "https://w3id.org/sssom/"
SEMAPV = "https://w3id.org/semapv/vocab/"
BUILT_IN_PREFIXES = {"owl": OWL, "skos": SKOS, "semapv": SEMAPV}
JUSTIFICATIONS = {KNOWN: "UnspecifiedMatching", ACCEPTED: "ManualMappingCuration", PREDICTED: "CompositeMatching"}
REQUIRED_COLUMNS = ("subject_id", "predicate_id", "object_id")
OPTIONAL_COLUMNS = ("predicate_modifier", "confidence", "similarity_score", "mapping_justification", "mapping_tool")
UNWRAPPED = 2**20  # With this width, YAML breaks no line.
# The sssom package drops a row whose CURIE holds another character, such as a letter beyond ASCII. Encoding that
# would make another IRI, so the prefix stands for all of the IRI up to the last such character.
BEYOND_CURIE = re.compile(r".*[^A-Za-z0-9_.~%()'!*+,;=:@&$/?#-]")
NAMESPACE = re.compile(rf"{MINTED}[^:]*:[^:]*:|[^:]*://[^#?]*[/#]|[^:]*:(?://)?")


def read_sssom(file: LinksFile) -> pd.DataFrame | None:
    """Return the exact matches and their denials, or None if the file is not SSSOM.

    A CURIE is expanded unless it is a known id as it stands.
    """
    if not is_delimited(file.path):
        return None
    comments = list(takewhile(lambda line: line.startswith("#") or not line.strip(), file.lines))
    body = file.lines[len(comments) :]
    if not body or not all(column in folded_heading(body[0]) for column in REQUIRED_COLUMNS):
        return None
    metadata, prefixes = _read_metadata(file.path, comments)

    def expanded(curie: str) -> str:
        prefix, _, rest = curie.partition(":")
        return f"{prefixes[prefix]}{rest}" if prefix in prefixes and curie not in file.known_ids else curie

    # Blank lines stand in for the comments, so that the rows keep their line numbers.
    grid = grid_of(file.path, [""] * len(comments) + body, REQUIRED_COLUMNS, quoted=True)
    # SSSOM's columns are many, and its writers often leave out the empty cells at a row's end.
    table = replace(grid, allows_short_rows=True).named(REQUIRED_COLUMNS, OPTIONAL_COLUMNS)
    if table is None:
        return None
    table = table.reindex(columns=[*REQUIRED_COLUMNS, *OPTIONAL_COLUMNS], fill_value="").astype("str")
    predicates = table["predicate_id"].map(expanded)
    is_different = (predicates == DIFFERENT) & (table["predicate_modifier"] == "")
    has_ends = ~table[["subject_id", "object_id"]].isin(["sssom:NoTermFound", ""]).any(axis=1)
    table = table.assign(
        subject=table["subject_id"].map(expanded).astype("str"),
        object=table["object_id"].map(expanded).astype("str"),
        mapping_tool=table["mapping_tool"].replace("", str(metadata.get("mapping_tool"))),
        predicate_modifier=table["predicate_modifier"].mask(is_different, "Not"),
    )
    is_equivalent = predicates.isin(EQUIVALENCES) & file.joins_entities(table)
    is_kept = (predicates.isin(SAME) | is_equivalent | is_different) & has_ends
    if not is_kept.all():
        log.warning("%s: %s mappings are no exact match, and are left out", file.path, f"{(~is_kept).sum():,}")
    return as_mappings(table)[is_kept]


def as_mappings(table: pd.DataFrame) -> pd.DataFrame:
    """Return the ends of a table's rows, with the `confidence` and `status` that its OPTIONAL_COLUMNS give them."""
    is_composite = table["mapping_justification"].str.endswith(JUSTIFICATIONS[PREDICTED])
    is_prediction = (table["mapping_tool"] == TOOL) & is_composite
    # SSSOM's only modifier is Not, so any other text is taken as a spelling of that.
    is_negated = ~table["predicate_modifier"].str.lower().isin(missing.IN_LINK) & ~is_false(table["predicate_modifier"])
    confidence = table["confidence"].where(table["confidence"] != "", table["similarity_score"])
    return table[list(ENDS)].assign(confidence=confidence, status=prediction_status(is_prediction).mask(is_negated, NO))


def _read_metadata(path: Path, comments: list[str]) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the YAML that stands in the comments above the table, and the namespace of each prefix."""
    try:
        metadata = dict(yaml.load("\n".join(line[1:] for line in comments), yaml.BaseLoader) or {})
        return metadata, {"owl": OWL, "skos": SKOS} | dict(metadata.get("curie_map", {}))
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise InputError(path, None, f"the SSSOM metadata is not YAML: {' '.join(str(error).split())}") from None


def save_sssom(links: pd.DataFrame, path: Path, dataset: str, run: str, kind: str) -> None:
    """Write links of the `kind` "entity" or "relation". A prediction is a skos:exactMatch, and no owl:sameAs."""
    prefixes = {namespace: prefix for prefix, namespace in BUILT_IN_PREFIXES.items()}

    def curie(iri: str) -> str:
        namespace = max([NAMESPACE.findall(iri)[0], *BEYOND_CURIE.findall(iri)], key=len)
        prefix = prefixes.setdefault(namespace, f"ns{len(prefixes) - len(BUILT_IN_PREFIXES) + 1}")
        return f"{prefix}:{iri.removeprefix(namespace)}"

    subjects, objects = link_iris(links, dataset)
    is_prediction = links["status"] == PREDICTED
    columns = {
        "subject_id": list(map(curie, subjects)),
        "subject_label": links["name"],
        "predicate_id": ("owl:" + certain_predicates(links, kind)).mask(is_prediction, "skos:exactMatch"),
        "object_id": list(map(curie, objects)),
        "object_label": links["other_name"],
        "mapping_justification": links["status"].map(lambda status: f"semapv:{JUSTIFICATIONS[status]}"),
        "confidence": links["confidence"],
        "comment": links["evidence"],
    }
    metadata = {
        "curie_map": {prefix: namespace for namespace, prefix in prefixes.items()},
        "mapping_set_id": f"{MINTED}{quote(dataset, safe='')}:{run}",
        # SSSOM requires a licence, and has this IRI for none.
        "license": f"{SSSOM}license/unspecified",
        "mapping_tool": TOOL,
        "mapping_tool_version": version("kgalign"),
    }
    lines = yaml.safe_dump(metadata, width=UNWRAPPED, allow_unicode=True).splitlines()
    save_spreadsheet_tsv(pd.DataFrame(columns), path, preamble="".join(f"#{line}\n" for line in lines))
