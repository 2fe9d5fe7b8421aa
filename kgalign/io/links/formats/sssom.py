"""Links in SSSOM's TSV format, whose ids are CURIEs."""

import re
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import yaml

from kgalign.data.vocabulary import MINTED, OWL, SKOS
from kgalign.io.links.formats.iris import iris
from kgalign.io.links.formats.rdf import CERTAIN
from kgalign.io.tables.formats import save_table
from kgalign.reviews.link_table import ACCEPTED, KNOWN, PREDICTED

BUILT_IN = {"owl": OWL, "skos": SKOS, "semapv": "https://w3id.org/semapv/vocab/"}
JUSTIFICATIONS = {KNOWN: "UnspecifiedMatching", ACCEPTED: "ManualMappingCuration", PREDICTED: "CompositeMatching"}
# The sssom package drops a row whose CURIE holds another character, such as a letter beyond ASCII. Encoding that
# would make another IRI, so the prefix stands for all of the IRI up to the last such character.
BEYOND_CURIE = re.compile(r".*[^A-Za-z0-9_.~%()'!*+,;=:@&$/?#-]")
NAMESPACE = re.compile(rf"{MINTED}[^:]*:[^:]*:|[^:]*://[^#?]*[/#]|[^:]*:(?://)?")


def save_sssom(links: pd.DataFrame, path: Path, dataset: str, run: str, kind: str) -> None:
    prefixes = {space: prefix for prefix, space in BUILT_IN.items()}

    def curie(iri: str) -> str:
        space = max([NAMESPACE.findall(iri)[0], *BEYOND_CURIE.findall(iri)], key=len)
        prefix = prefixes.setdefault(space, f"ns{len(prefixes) - len(BUILT_IN) + 1}")
        return f"{prefix}:{iri[len(space) :]}"

    subjects, objects = (iris(dataset, links[f"{side}graph"], links[f"{side}id"]) for side in ("", "other_"))
    predicted = links["status"] == PREDICTED
    columns = {
        "subject_id": list(map(curie, subjects)),
        "subject_label": links["name"],
        "predicate_id": predicted.map({True: "skos:exactMatch", False: f"owl:{CERTAIN[kind]}"}),
        "object_id": list(map(curie, objects)),
        "object_label": links["other_name"],
        "mapping_justification": links["status"].map(lambda status: f"semapv:{JUSTIFICATIONS[status]}"),
        "confidence": links["confidence"],
        "comment": links["evidence"],
    }
    metadata = {
        "curie_map": {prefix: space for space, prefix in prefixes.items()},
        "mapping_set_id": f"{MINTED}{quote(dataset, safe='')}:{run}",
        # SSSOM requires one, and has this for none.
        "license": "https://w3id.org/sssom/license/unspecified",
        "mapping_tool": "kgalign",
        "mapping_tool_version": version("kgalign"),
    }
    lines = yaml.safe_dump(metadata, width=2**20, allow_unicode=True).splitlines()
    save_table(pd.DataFrame(columns), path, "tsv", "".join(f"#{line}\n" for line in lines))
