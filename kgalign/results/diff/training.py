"""The reasons that are left where no entity and no decision explains a link: the runs were made differently."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from kgalign.results.diff.sides import Side, Sides
from kgalign.reviews.summaries import IMPLIED, link_summaries
from kgalign.store.run import Manifest

MAX_LISTED_CHANGES = 3
UNCOMPARED_SETTINGS = {"device"}


def is_one_training(sides: Sides) -> bool:
    """Return whether only updates lie between the two runs."""
    manifests = (sides.old.run.manifest, sides.new.run.manifest)
    return len({manifest.training_id for manifest in manifests}) == 1


def weighed_otherwise(links: pd.DataFrame, sides: Sides) -> pd.Series:
    """Return a reason for every link: what differs between the trainings, and the pair's evidence in each."""
    if links.empty:
        return pd.Series(dtype="str")
    before = _weighing(sides.old, links, links["confidence_before"])
    after = _weighing(sides.new, links, links["confidence_after"])
    return (f"{_cause(sides)}: " + before + " before, " + after + " now").fillna(_cause(sides))


def without_figures(reason: str) -> str:
    """Return a reason without the confidences and log-odds that `weighed_otherwise` puts after its cause."""
    return re.sub(r": \d\.\d\d .*before, \d\.\d\d .*now$", "", reason)


def _cause(sides: Sides) -> str:
    if is_one_training(sides):
        return "changes to other entities bear on it"
    changes = list(_changes(sides.old.run.manifest, sides.new.run.manifest))
    if len(changes) > MAX_LISTED_CHANGES:
        changes[MAX_LISTED_CHANGES:] = ["and more"]
    return ", ".join(changes) or "the new training weighs the evidence otherwise"


def _changes(old: Manifest, new: Manifest) -> Iterator[str]:
    yield from (f"the rule '{rule}' was added" for rule in new.rules if rule not in old.rules)
    yield from (f"the rule '{rule}' was taken back" for rule in old.rules if rule not in new.rules)
    before, after = (dict(_flat(manifest.settings.model_dump(exclude=UNCOMPARED_SETTINGS))) for manifest in (old, new))
    # Another method brings its own defaults, which nobody has chosen.
    for key in ["method"] if before["method"] != after["method"] else after:
        if before.get(key) != after[key]:
            yield f"the setting {key} went from {_shown(before.get(key))} to {_shown(after[key])}"


def _flat(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _shown(value: object) -> str:
    return (",".join(map(str, value)) or "none") if isinstance(value, tuple) else str(value)


def _weighing(side: Side, links: pd.DataFrame, confidences: pd.Series) -> pd.Series:
    """Return each pair's confidence, with the evidence that weighs most if the run has kept it."""
    if not side.run.manifest.has_confidences:
        return pd.Series(np.nan, links.index, "str")
    summaries = link_summaries(side.run, "entity", side.rows[links["start"]], side.rows[links["end"]])
    evidence = pd.Series(summaries, links.index, "str")
    return confidences.map("{:.2f}".format).astype("str") + (" (" + evidence + ")").mask(evidence == IMPLIED, "")
