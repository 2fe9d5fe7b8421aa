"""One HTML page about a run. The template escapes all text, and the page may load nothing."""

from itertools import combinations
from pathlib import Path
from secrets import token_urlsafe
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from kgalign.data.dataset import HeldOut
from kgalign.data.results import Predictions
from kgalign.data.vocabulary import captions, ending
from kgalign.results.report import quality
from kgalign.reviews.decisions import REJECT, DecisionState
from kgalign.reviews.link_table import ACCEPTED, KNOWN, PREDICTED, link_rows, named_links
from kgalign.store.files import atomically
from kgalign.store.run import Run

SAMPLES, MAPPED = 1500, 14  # of links and of facts; links between the relations of two graphs


def save_report(
    dataset: str, run: Run, decided: DecisionState, found: Predictions, held_out: HeldOut, graphs: list[str], path: Path
) -> None:
    rated = run.manifest.settings.method == "joint"
    measure = "confidence" if rated else "score"
    links = named_links(run.entities, link_rows(run.entities, found.entity_links, decided), graphs)
    spreads = {
        "Entity links": (quality.first_choices(run) if rated else found.entity_links, "Each entity's first choice."),
        "Relation links": (found.relation_links, "Those that are predicted."),
        "New facts": (found.facts, "Those that are predicted."),
    }
    values = {title: table[measure].dropna().to_numpy(float) for title, (table, _) in spreads.items()}
    checks = quality.checks(run, held_out) if rated else {}
    relations = _relation_links(run, found, graphs)
    environment = Environment(loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined)
    page = environment.get_template("page.html").render(
        dataset=dataset,
        manifest=run.manifest,
        measure=measure,
        nonce=token_urlsafe(),
        graphs=_graphs(run, found, graphs),
        pairs=_pairs(run, decided, links, relations, graphs),
        spreads=[quality.spread(title, own, measure, spreads[title][1]) for title, own in values.items() if len(own)],
        trust=quality.trust(checks) if checks else [],
        links_checked=bool(set(checks) - {quality.SLICES["object"]}),
        training=quality.training(run.manifest.figures),
        maps={pair: _map(own) for pair, own in relations.groupby(["graph", "other_graph"])},
        links=_sampled(links[links["status"] == PREDICTED]),
        facts=_sampled(_facts(run, found)),
    )
    with atomically(path) as draft:
        draft.write_text(page, "utf-8")


def _graphs(run: Run, found: Predictions, graphs: list[str]) -> pd.DataFrame:
    own = run.entities["graph"]
    counted = {
        "entities": own,
        "relations": run.relations["graph"],
        "facts": own.take(run.facts[:, 0]),
        "new facts": own.take(found.facts["start"]),
    }
    table = pd.DataFrame({name: cells.value_counts() for name, cells in counted.items()})
    return table.reindex(graphs).fillna(0).astype(int).reset_index(names="graph")


def _pairs(
    run: Run, decided: DecisionState, links: pd.DataFrame, relations: pd.DataFrame, graphs: list[str]
) -> pd.DataFrame:
    sides, sizes, rows = ["graph", "other_graph"], run.entities["graph"].value_counts(), []
    counts, of_relations = links.value_counts([*sides, "status"]), relations.value_counts(sides)
    rejected = [set(pair) for pair in decided.active(REJECT)[sides].to_numpy()]
    for a, b in combinations(graphs, 2):
        own = {status: counts.get((a, b, status), 0) for status in (KNOWN, ACCEPTED, PREDICTED)}
        shares = " / ".join(f"{sum(own.values()) / sizes[graph]:.0%}" for graph in (a, b))
        more = {"rejected": rejected.count({a, b}), "entities linked": shares}
        rows.append({"graphs": f"{a} – {b}"} | own | more | {"relation links": of_relations.get((a, b), 0)})
    return pd.DataFrame(rows)


def _relation_links(run: Run, found: Predictions, graphs: list[str]) -> pd.DataFrame:
    """By caption, with the `size` of the smaller relation."""
    relations = run.relations.assign(name=ending(captions(run.relations)))
    rows, sizes = link_rows(relations, found.relation_links), np.bincount(run.facts[:, 1], minlength=len(relations))
    return named_links(relations, rows.assign(size=sizes[rows[["start", "end"]].to_numpy()].min(1)), graphs)


def _map(links: pd.DataFrame) -> dict[str, Any]:
    return {"count": len(links), "rows": links.nlargest(MAPPED, "size").to_dict("records")}


def _facts(run: Run, found: Predictions) -> pd.DataFrame:
    names, facts = captions(run.entities).array, found.facts
    return facts.assign(
        graph=run.entities["graph"].array.take(facts["start"]),
        subject=names.take(facts["start"]),
        relation=ending(captions(run.relations)).array.take(facts["relation"]),
        object=names.take(facts["end"]),
    )


def _sampled(table: pd.DataFrame) -> dict[str, Any]:
    """Evenly from the best to the worst."""
    rows = np.linspace(0, len(table) - 1, min(len(table), SAMPLES)).round().astype(int)
    ranked = table.sort_values("score", ascending=False, kind="stable").astype({"confidence": float})
    return {"count": len(table), "rows": ranked.take(rows).to_dict("records")}
