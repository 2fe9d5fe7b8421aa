"""The page's tables. A published figure stands in brackets after ours."""

import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, zip_longest
from pathlib import Path
from statistics import mean, stdev

from kgalign.data.results import Figures

from .plan import ENTITY_SHARES, JEANS_PARTS, METHODS, PAIRS, RELATION_SHARES, SEEDS, seeded, swept

Results = Mapping[str, Figures]
Rows = Iterator[list[str]]  # The header comes first.

PUBLISHED = tomllib.loads((Path(__file__).parent / "published.toml").read_text("utf-8"))
GRAPHS = ("el", "en", "es", "fr", "ja")
GRAPH_PAIRS = ["-".join(pair) for pair in combinations(GRAPHS, 2)]
KINDS = ("rare", "frequent")


def cells(ours: Iterable[float | None], theirs: Sequence[float] = (), digits: int = 1) -> list[str]:
    return [
        "" if own is None else f"{own:.{digits}f}" + ("" if other is None else f" ({other:.{digits}f})")
        for own, other in zip_longest(ours, theirs)
    ]


def label(method: str) -> str:
    return f"`{method.replace('-no-text', ' --no-text')}`"


def hits(groups: Figures, *names: str) -> list[float | None]:
    return [groups[name]["hits1"] if name in groups else None for name in names]


def headline(found: Figures) -> list[float | None]:
    return [found["object"]["mean"]["mrr"], *hits(found["entity"], "all"), *hits(found.get("relation", {}), *KINDS)]


def facts(part: str, results: Results) -> Rows:
    def summary(graphs: Sequence[Sequence[float]]) -> list[float]:
        return [mrr for *_, mrr in graphs] + [mean(column) for column in zip(*graphs, strict=True)]

    yield [f"{part.capitalize()} facts", *(f"MRR {graph}" for graph in GRAPHS), "Mean H@1", "H@10", "MRR"]
    for method in METHODS:
        suffix = "" if part == "all" else f", {part}"
        groups = (results[f"dbp5l-{method}"]["object"][graph + suffix] for graph in GRAPHS)
        ours = summary([[group["hits1"], group["hits10"], group["mrr"]] for group in groups])
        yield [label(method), *cells(ours, summary(PUBLISHED["facts"][part].get(method, [])))]


def entities(results: Results) -> Rows:
    yield ["Entity H@1", "`soft`", "names differ", "`joint`", "names differ"]
    runs = [results[f"dbp5l-{method}"]["entity"] for method in ("soft", "joint")]
    ours = [[run[pair + group]["hits1"] for run in runs for group in ("", ", names differ")] for pair in GRAPH_PAIRS]
    theirs = [PUBLISHED["entities"][pair] for pair in GRAPH_PAIRS]
    for pair, own, other in zip(GRAPH_PAIRS, ours, theirs, strict=True):
        yield [pair, *cells(own, other)]
    yield ["Mean", *cells(map(mean, zip(*ours, strict=True)), list(map(mean, zip(*theirs, strict=True))))]


def relations(results: Results) -> Rows:
    yield ["Mean over pairs", "Entity H@1", "Rare relations, H@1", "H@3", "Frequent, H@1", "H@3"]
    for method in list(METHODS)[1:]:
        found = results[f"dbp5l-{method}"]
        groups = [[found["relation"][f"{pair}, {kind}"] for pair in GRAPH_PAIRS] for kind in KINDS]
        ours = [mean(pair[figure] for pair in group) for group in groups for figure in ("hits1", "hits3")]
        linked = mean(found["entity"][pair]["hits1"] for pair in GRAPH_PAIRS)
        yield [label(method), *cells([linked]), *cells(ours, PUBLISHED["relations"].get(method, []))]


def silver(results: Results) -> Rows:
    yield ["Relations are tied by", "True links among them", "Weighed by facts", "Fact MRR"]
    for title, suffix, oracle in (
        ("without names", "-no-text", swept(0.3, 1.0)),
        ("with names", "", "dbp5l-asymmetric-all-relations"),
    ):
        coverage = results[f"dbp5l-soft{suffix}"]["silver"]
        for tie, shares, name in (
            ("the hard overlap", coverage["hard"].values(), f"dbp5l-asymmetric{suffix}"),
            ("the soft overlap", coverage["soft"].values(), f"dbp5l-soft{suffix}"),
            ("all true links", (100, 100), oracle),
        ):
            yield [f"{tie}, {title}", *cells([*shares, results[name]["object"]["mean"]["mrr"]])]


def options(results: Results) -> Rows:
    yield ["`soft` with", "Names alone, H@1", "names differ", "Fact MRR", "Entity H@1"]
    for title, name in (("LaBSE", "dbp5l-soft"), ("`--fine-tune`", "dbp5l-mbert"), ("`--preset paper`", "dbp5l-paper")):
        found = results[name]
        ours = [*(found["names"].values() if "names" in found else (None, None)), *headline(found)[:2]]
        yield [title, *cells(ours, PUBLISHED["encoder"].get(name, []))]


def pairs(results: Results) -> Rows:
    yield [
        "Pair",
        "Method",
        "Fact MRR, first",
        "second",
        "Entity H@1",
        "names differ",
        "Relation H@1, rare",
        "frequent",
    ]
    for pair in (*PAIRS, "openea"):
        for method in ("union", "soft", "soft-relation-names" if pair in PAIRS else "jeans", "joint"):
            found = results[f"{pair}-{method}"]
            named = pair in PAIRS
            ours = [found["object"][graph]["mrr"] for graph in ("left", "right")]
            ours += hits(found["entity"], "all")
            ours += hits(found["entity"], "names differ") if named else [None]
            ours += hits(found.get("relation", {}), *KINDS)
            titles = pair.replace("_", "–") if named else "D–Y", label(method).replace("-relation-names`", "`, named")
            yield [*titles, *cells(ours, PUBLISHED["pairs"].get(f"{pair}-{method}", []))]


def matching(results: Results) -> Rows:
    found = results["dbp5l-soft-no-text"]["matching"]
    yield ["Gate", "Mutual best, % of the optimum", "With the shortlist"]
    for title, gate in (("The authors': 100 · cos − 90", "authors"), ("Ours: {w:.1f} · S {c:+.1f}", "fitted")):
        optimum = sum(found[f"{gate} optimum"])
        sums = (found.get(f"{gate} {kind}") for kind in ("mutual", "shortlist"))
        yield [title.format(**found), *cells(100 * sum(values) / optimum if values else None for values in sums)]


def sweep(results: Results) -> Rows:
    yield ["Fact H@1 / entity H@1", *(f"{share:.0%} of relation links" for share in RELATION_SHARES)]
    for known in ENTITY_SHARES:
        runs = (results[swept(known, share)] for share in RELATION_SHARES)
        both = (" / ".join(cells(hits(run["object"], "mean") + hits(run["entity"], "all"))) for run in runs)
        yield [f"{known:.0%} of entity links", *both]


def seeds(results: Results) -> Rows:
    yield ["`joint`", "Fact MRR", "Entity H@1", "Relation H@1, rare", "frequent", "Fact MRR of one graph"]
    runs = [results[seeded(seed)] for seed in SEEDS]
    for seed, run in zip(SEEDS, runs, strict=True):
        yield [f"Seed {seed}", *cells(headline(run)), ""]
    spreads = [stdev(column) for column in zip(*map(headline, runs), strict=True)]
    of_graphs = mean(stdev(run["object"][graph]["mrr"] for run in runs) for graph in GRAPHS)
    yield ["Standard deviation", *cells(spreads, digits=2), *cells([of_graphs], [mean(PUBLISHED["spread"]["mrr"])], 2)]


def jeans(results: Results) -> Rows:
    yield ["`without`", "Entity H@1", "H@10", "H@1 among test entities", "Translations", "right"]
    for part in ("", *JEANS_PARTS):
        name = f"jeans-without-{part}" if part else "jeans"
        found = results[name]["entity"]
        words = results[name]["lexicon"]
        among = cells(hits(found, "among held-out entities"), [PUBLISHED["jeans"][name]])
        lexicon = [f"{words['induced']:,}", f"{words['right']} of {words['tested']}"] if words else ["", ""]
        ours = cells([found["all"]["hits1"], found["all"]["hits10"]])
        yield [f"`{part}`" if part else "", *ours, *among, *lexicon]


TABLES: dict[str, Callable[[Results], Rows]] = {
    **{f"{part}-facts": partial(facts, part) for part in ("all", "unseen", "seen")},
    **{table.__name__: table for table in (entities, relations, silver, options, pairs, matching, sweep, seeds, jeans)},
}
