"""One HTML page about a run. The template escapes all text, and the page may load nothing."""

from itertools import combinations_with_replacement
from secrets import token_urlsafe
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from kgalign.data.dataset import HeldOut
from kgalign.data.results import Predictions, counts_by_graph
from kgalign.data.vocabulary import captions, ending
from kgalign.results.report import quality, trust
from kgalign.results.report.charts import Chart
from kgalign.reviews.decisions import ENDS, PAIR, REJECT, DecisionState, end_rows
from kgalign.reviews.link_table import ACCEPTED, KNOWN, PREDICTED, link_rows, named_links
from kgalign.reviews.summaries import links_in_words
from kgalign.store.run import Run

MAX_SAMPLES = 1500  # The page lists this many links, and this many facts.
MAX_CLUSTERS = 200  # It lists this many of the largest clusters of duplicates.
MAX_MEMBERS = 12  # It names this many members of each.
MAX_MAPPED = 14  # It draws this many links between the relations of two graphs.
GRAPH_PAIR = ["graph", "other_graph"]


def render_report(
    dataset: str,
    run: Run,
    decided: DecisionState,
    predictions: Predictions,
    held_out: HeldOut,
    graphs: list[str],
    reviews: trust.Reviews,
) -> str:
    """Return the page. The predictions must have their evidence."""
    has_confidences = run.manifest.has_confidences
    measure = "confidence" if has_confidences else "score"
    links = named_links(run.entities, link_rows(run.entities, predictions.entity_links, decided), graphs)
    relation_links = _relation_links(run, predictions, graphs)
    duplicates = _duplicates(links)
    environment = Environment(loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined)
    return environment.get_template("page.html").render(
        dataset=dataset,
        manifest=run.manifest,
        measure=measure,
        nonce=token_urlsafe(),
        graphs=_graph_sizes(run, predictions, duplicates, graphs),
        pairs=_link_counts(run, decided, links, relation_links, graphs),
        histograms=_histograms(run, predictions, measure),
        link_trust=trust.of_links(reviews, predictions, held_out) if has_confidences else None,
        fact_trust=trust.of_facts(reviews) if has_confidences else None,
        training=quality.training_charts(run.manifest.figures),
        maps={pair: _relation_map(own) for pair, own in relation_links.groupby(GRAPH_PAIR)},
        links=_in_words(run, _sample(links[links["status"] == PREDICTED])),
        clusters=_largest_clusters(duplicates),
        facts=_sample(_named_facts(run, predictions.facts)),
    )


def _duplicates(links: pd.DataFrame) -> pd.DataFrame:
    """Return `cluster`, `graph`, `id` and `name` of each entity that has a link inside its graph."""
    inside = links[links["graph"] == links["other_graph"]]
    ends = [inside[["cluster", *columns]].set_axis(["cluster", *ENDS["x"]], axis=1) for columns in ENDS.values()]
    return pd.concat(ends).drop_duplicates(["graph", "id"]).sort_values(["graph", "id"], ignore_index=True)


def _largest_clusters(duplicates: pd.DataFrame) -> dict[str, Any]:
    """Return the `count` of the clusters with duplicates, and `rows` with the `size` and `members` of the largest."""
    sizes = duplicates["cluster"].value_counts()
    members = duplicates.groupby("cluster")
    rows = [
        {"size": size, "members": members.get_group(cluster).head(MAX_MEMBERS).to_dict("records")}
        for cluster, size in sizes.head(MAX_CLUSTERS).items()
    ]
    return {"count": len(sizes), "rows": rows}


def _graph_sizes(run: Run, predictions: Predictions, duplicates: pd.DataFrame, graphs: list[str]) -> pd.DataFrame:
    entity_graphs = run.entities["graph"]
    graph_columns = {
        "entities": entity_graphs,
        "duplicates": duplicates["graph"][duplicates.duplicated(["cluster", "graph"])],
        "relations": run.relations["graph"],
        "facts": entity_graphs.take(run.facts[:, 0]),
        "new facts": entity_graphs.take(predictions.facts["start"]),
    }
    return counts_by_graph(graph_columns).reindex(graphs, fill_value=0).reset_index(names="graph")


def _link_counts(
    run: Run, decided: DecisionState, links: pd.DataFrame, relation_links: pd.DataFrame, graphs: list[str]
) -> pd.DataFrame:
    """Return a row for each two graphs and for each with links inside it, with the number of links of each kind."""
    sizes = run.entities["graph"].value_counts()
    link_counts = links.value_counts([*GRAPH_PAIR, "status"])
    relation_counts = relation_links.value_counts(GRAPH_PAIR)
    rejections = [set(pair) for pair in decided.active(REJECT)[GRAPH_PAIR].to_numpy()]
    rows = []
    for a, b in combinations_with_replacement(graphs, 2):
        by_status = {status: link_counts.get((a, b, status), 0) for status in (KNOWN, ACCEPTED, PREDICTED)}
        between = links[(links["graph"] == a) & (links["other_graph"] == b)]
        if a != b:
            linked = f"{between['id'].nunique() / sizes[a]:.0%} / {between['other_id'].nunique() / sizes[b]:.0%}"
        elif len(between) or (a, a) in relation_counts or {a} in rejections:
            linked = f"{pd.concat([between['id'], between['other_id']]).nunique() / sizes[a]:.0%}"
        else:
            continue
        row = {
            "graphs": f"{a} – {b}" if a != b else f"inside {a}",
            **by_status,
            "rejected": rejections.count({a, b}),
            "entities linked": linked,
            "relation links": relation_counts.get((a, b), 0),
        }
        rows.append(row)
    return pd.DataFrame(rows)


def _histograms(run: Run, predictions: Predictions, measure: str) -> list[Chart]:
    entity_links = quality.first_choices(run) if run.manifest.has_confidences else predictions.entity_links
    charts = []
    for title, table, note in (
        ("Links between entities", entity_links, "Each entity's first choice is counted."),
        ("Links between relations", predictions.relation_links, "The predicted ones are counted."),
        ("New facts", predictions.facts, "The predicted ones are counted."),
    ):
        values = table[measure].dropna().to_numpy(float)
        if len(values):
            charts.append(quality.histogram(title, values, measure, note))
    return charts


def _relation_links(run: Run, predictions: Predictions, graphs: list[str]) -> pd.DataFrame:
    """Return all links between relations, with short captions as names and the `size` of the smaller relation."""
    relations = run.relations.assign(name=ending(captions(run.relations)))
    predicted = predictions.relation_links
    evidence = links_in_words(run, "relation", predicted["start"].to_numpy(), predicted["end"].to_numpy())
    links = link_rows(relations, predicted.assign(evidence=evidence))
    sizes = np.bincount(run.facts[:, 1], minlength=len(relations))
    links["size"] = sizes[links[["start", "end"]].to_numpy()].min(1)
    return named_links(relations, links, graphs)


def _relation_map(links: pd.DataFrame) -> dict[str, Any]:
    return {"count": len(links), "rows": links.nlargest(MAX_MAPPED, "size").to_dict("records")}


def _named_facts(run: Run, facts: pd.DataFrame) -> pd.DataFrame:
    names = captions(run.entities).array
    return facts.assign(
        graph=run.entities["graph"].array.take(facts["start"]),
        subject=names.take(facts["start"]),
        relation=ending(captions(run.relations)).array.take(facts["relation"]),
        object=names.take(facts["end"]),
    )


def _in_words(run: Run, sample: dict[str, Any]) -> dict[str, Any]:
    """Return a sample of links with their evidence as sentences."""
    pairs = pd.DataFrame(sample["rows"], columns=PAIR, dtype="str")
    x, y = end_rows(run.entities, pairs)
    texts = links_in_words(run, "entity", x, y)
    return sample | {"rows": [row | {"evidence": text} for row, text in zip(sample["rows"], texts, strict=True)]}


def _sample(table: pd.DataFrame) -> dict[str, Any]:
    """Return the `count` of a table's rows, and some `rows` that are spread evenly from the best to the worst."""
    positions = np.linspace(0, len(table) - 1, min(len(table), MAX_SAMPLES)).round().astype(int)
    ranked = table.sort_values("score", ascending=False, kind="stable").astype({"confidence": float})
    return {"count": len(table), "rows": ranked.take(positions).to_dict("records")}
