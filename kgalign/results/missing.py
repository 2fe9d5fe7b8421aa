"""What is missing about one entity, across all relations."""

import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.vocabulary import ending
from kgalign.reviews import lookup
from kgalign.reviews.explain_facts import fact_summary
from kgalign.reviews.run_index import RunIndex


def missing_facts(index: RunIndex, entity: str, top: int, min_confidence: float) -> pd.DataFrame:
    """Return the likeliest facts that have the entity as subject or object, each with its best reason."""
    if top < 1:
        raise KgalignError("top must be 1 or more")
    rows = lookup.rows_of_one_thing(index, "entity", entity)
    if not len(index.run.facts):
        raise KgalignError("only facts between entities are predicted, and this dataset has none to learn from")
    # A name that means nothing has been refused by now, without a wait for torch to load.
    from kgalign.results.predictions import fact_search

    run = index.run
    search = fact_search(run)
    facts = pd.concat(find(row, top) for row in rows for find in (search.facts_about, search.facts_towards))
    facts = facts[~(facts["confidence"] < min_confidence)].sort_values("score", ascending=False, kind="stable")
    facts = facts.drop_duplicates(["start", "relation", "end"]).head(top)

    subjects, objects = (run.entities.take(facts[end]) for end in ("start", "end"))
    relations = run.relations.take(facts["relation"])
    reasons = [fact_summary(index, *fact) for fact in facts[["start", "relation", "end"]].to_numpy().tolist()]
    columns = {
        "graph": subjects["graph"],
        "subject": subjects["id"],
        "relation": relations["id"],
        "object": objects["id"],
        "confidence": facts["confidence"].astype("float64").round(6),
        "subject_name": subjects["name"],
        "relation_name": relations["name"].where(relations["name"] != "", ending(relations["id"])),
        "object_name": objects["name"],
        "reason": pd.Series(reasons, dtype="str"),
    }
    return pd.DataFrame({name: column.array for name, column in columns.items()})
