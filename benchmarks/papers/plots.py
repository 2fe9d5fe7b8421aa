"""The page's plots."""

from collections.abc import Callable

from matplotlib.figure import Figure

from .plan import ENTITY_SHARES, RELATION_SHARES, swept
from .tables import Results

SIZE_INCHES = (9, 3.4)


def sweep(results: Results) -> Figure:
    figure = Figure(SIZE_INCHES, layout="constrained")
    known = [100 * share for share in ENTITY_SHARES]
    panels = ("Fact H@1", "object", "mean"), ("Entity H@1", "entity", "all")
    for axes, (title, task, group) in zip(figure.subplots(1, 2), panels, strict=True):
        for relations in RELATION_SHARES:
            values = [results[swept(share, relations)][task][group]["hits1"] for share in ENTITY_SHARES]
            axes.plot(known, values, marker="o", label=f"{relations:.0%}")
        axes.set(title=title, xlabel="Known entity links, %", xticks=known)
        axes.legend(title="Known relation links", frameon=False)
    return figure


def matching(results: Results) -> Figure:
    figure = Figure(SIZE_INCHES, layout="constrained")
    found = results["dbp5l-soft-no-text"]["matching"]
    panels = ("The authors' gate", "authors"), ("Our fitted gate", "fitted")
    for axes, (title, gate) in zip(figure.subplots(1, 2), panels, strict=True):
        axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
        for kind, name in (("mutual", "Mutual best"), ("shortlist", "With the shortlist")):
            if values := found.get(f"{gate} {kind}"):
                axes.scatter(found[f"{gate} optimum"], values, s=10, alpha=0.7, label=name)
        axes.set(title=title, xlabel="Soft overlap under the optimal matching", ylabel="Approximation")
        axes.legend(frameon=False)
    return figure


PLOTS: dict[str, Callable[[Results], Figure]] = {"sweep": sweep, "matching": matching}
