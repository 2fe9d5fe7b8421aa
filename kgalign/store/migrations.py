"""Reading the runs and exports of earlier formats. They are upgraded in memory, and their files never change.

A run of format 2 has no rules over paths, and no model of the chance that a fact is true. Its reranker goes on using
the features that it was trained with, and its confidences suppose that a query lacks one answer.

Format 1 also differs in these ways:

- Its tables of entities and relations have the column `key`, each row's key in Neo4j.
- A run's setting `without` may name "feedback", which is no longer a part of any method.
- A run's settings have no groups of parameters, such as `matching` and `completion`. It gets their defaults.
- A run keeps no matcher, so it has its answers and cannot match new records.
- It may have no checksums. `soundness` checks such a folder.
"""

from typing import Any

import pandas as pd

REMOVED_PARTS = ("feedback",)


def upgraded_run_manifest(content: dict[str, Any], stored_format: int) -> dict[str, Any]:
    """Return the content of a `run.json` as the present format has it."""
    if stored_format > 1:
        return content
    settings = dict(content["settings"])
    settings["without"] = [part for part in settings.get("without", []) if part not in REMOVED_PARTS]
    return content | {"settings": settings}


def upgraded_table(table: pd.DataFrame, stored_format: int) -> pd.DataFrame:
    """Return a table of entities or relations as the present format has it. Arrays refer to its rows in any format."""
    return table if stored_format > 1 else table.drop(columns="key")
