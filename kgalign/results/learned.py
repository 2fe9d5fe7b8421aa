"""Reading a run's figure `learned`."""

from kgalign.data.results import Figures


def compared_fields(learned: Figures) -> list[Figures]:
    """Return the pairs of fields that correspond across graphs, and then each field that is compared inside one."""
    rows = list(learned.get("fields", []))
    for found in learned.get("duplicates", []):
        graphs = {"graph": found["graph"], "other_graph": found["graph"]}
        rows += [own | graphs | {"other_field": own["field"]} for own in found["fields"]]
    return rows
