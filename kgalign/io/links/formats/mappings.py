"""What the readers and writers of all formats of links share.

A reader returns mappings: a table with the columns `subject`, `object`, `confidence` and `status`. The confidence is
text, and may be empty. The status is "predicted" where kgalign predicted the link, and "rejected" where the file
denies it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from kgalign.data.vocabulary import OWL, SKOS
from kgalign.io.links.verdicts.wording import PREDICTED
from kgalign.io.sources.rdf.meaning import SAME_AS
from kgalign.io.sources.rdf.triples import TripleReader
from kgalign.io.streams.lines import all_lines

ENDS = ("subject", "object")
TOOL = "kgalign"  # The exports name this as their maker.
EXACT_MATCH = f"{SKOS}exactMatch"
SAME = (SAME_AS, EXACT_MATCH)
DIFFERENT = f"{OWL}differentFrom"
CERTAIN_PREDICATES = {"entity": "sameAs", "class": "equivalentClass", "relation": "equivalentProperty"}  # OWL's.
EQUIVALENCES = (f"{OWL}equivalentClass", f"{OWL}equivalentProperty")


def certain_predicates(links: pd.DataFrame, kind: str) -> pd.Series:
    """Return OWL's name for each link of this `kind`. A link that has a `kind` of its own goes by that."""
    return pd.Series(links.get("kind", kind), links.index).map(CERTAIN_PREDICATES).astype("str")


@dataclass(frozen=True)
class LinksFile:
    """A file that each format's reader may look at in turn."""

    path: Path
    rdf: TripleReader
    known_ids: Collection[str] = ()

    def joins_entities(self, pairs: pd.DataFrame) -> pd.Series:
        """Say which pairs have entities at both ends. An equivalence of classes that are only types is no link."""
        return pairs["subject"].isin(self.known_ids) & pairs["object"].isin(self.known_ids)

    @property
    def encoding(self) -> str:
        return self.rdf.encoding

    @cached_property
    def lines(self) -> list[str]:
        return all_lines(self.path, self.encoding)


def prediction_status(is_prediction: pd.Series) -> pd.Series:
    return is_prediction.map({True: PREDICTED, False: ""}).astype("str")
