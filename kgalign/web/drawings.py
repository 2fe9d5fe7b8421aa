"""Where the parts of the workbench's pictures go. The templates draw them as SVG."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple
from unicodedata import east_asian_width

from kgalign.api.live.case_view import Named
from kgalign.api.live.entity_view import Connection, EntityView, Link
from kgalign.reviews.reasons import Waterfall

ROW_HEIGHT = 46
MEMBER_HEIGHT = 58
MARGIN = 28
NODE_WIDTH = 180
EDGE_WIDTH = 170
CLUSTER_WIDTH = 330
MAX_DRAWN_MEMBERS = 10


class Bar(NamedTuple):
    """A step of a waterfall. `left` and `width` are percentages of the picture's width."""

    label: str
    weight: float
    left: float
    width: float


class Bars(NamedTuple):
    steps: list[Bar]
    total: Bar
    zero: float
    break_even: float | None


class Graph(NamedTuple):
    """A cluster in the middle, with the facts that lead to it on its left and its own facts on its right."""

    width: int
    height: int
    left: int
    """The cluster's box begins here."""
    top: float
    box_height: int
    members: list[tuple[Named, float]]
    """Each has the height of its middle."""
    links: list[tuple[Link, float, float]]
    neighbours: list[tuple[Connection, float]]


def bars(waterfall: Waterfall) -> Bars:
    sums = [0.0, *accumulate(weight for _, weight in waterfall.steps)]
    shown = sums if waterfall.break_even is None else [*sums, waterfall.break_even]
    low, span = min(shown), max(max(shown) - min(shown), 1)

    def place(value: float) -> float:
        return round(1 + 98 * (value - low) / span, 1)

    def bar(label: str, start: float, end: float) -> Bar:
        return Bar(label, end - start, place(min(start, end)), max(round(abs(place(end) - place(start)), 1), 0.5))

    steps = [bar(label, start, start + weight) for (label, weight), start in zip(waterfall.steps, sums, strict=False)]
    return Bars(
        steps,
        bar("all together", 0, sums[-1]),
        place(0),
        None if waterfall.break_even is None else place(waterfall.break_even),
    )


def graph(view: EntityView) -> Graph:
    members = [member.entity for member in view.members[:MAX_DRAWN_MEMBERS]]
    incoming = [own for own in view.neighbours if own.is_incoming]
    outgoing = [own for own in view.neighbours if not own.is_incoming]
    box_height = MEMBER_HEIGHT * len(members) + MARGIN
    height = max(box_height + MARGIN, ROW_HEIGHT * len(incoming), ROW_HEIGHT * len(outgoing)) + 4
    left = NODE_WIDTH + EDGE_WIDTH if incoming else 2
    width = left + CLUSTER_WIDTH + (NODE_WIDTH + EDGE_WIDTH if outgoing else 2)
    heights = dict(zip(members, _centred(members, MEMBER_HEIGHT, height + MARGIN // 2), strict=True))
    links = [
        (link, heights[link.first], heights[link.second])
        for link in view.links
        if {link.first, link.second} <= heights.keys()
    ]
    neighbours = [
        pair for side in (incoming, outgoing) for pair in zip(side, _centred(side, ROW_HEIGHT, height), strict=True)
    ]
    return Graph(width, height, left, (height - box_height) / 2, box_height, list(heights.items()), links, neighbours)


def histogram(kept: list[int], height: int) -> list[float]:
    """Return the heights of the bars of the links that each threshold keeps and the next does not.

    They grow with the root of that number, as the surest links would otherwise dwarf all others.
    """
    roots = [(own - following) ** 0.5 for own, following in zip(kept, [*kept[1:], 0], strict=True)]
    return [round(height * root / (max(roots) or 1), 1) for root in roots]


def shortened(text: str, columns: int) -> str:
    """Cut a text to about this width, in which a Chinese or Japanese character counts twice."""
    widths = accumulate(2 if east_asian_width(letter) in "WF" else 1 for letter in text)
    fitting = sum(width <= columns for width in widths)
    return text if fitting == len(text) else text[: fitting - 1] + "…"


def _centred(items: Sequence[object], step: int, height: int) -> list[float]:
    return [height / 2 + step * (position - (len(items) - 1) / 2) for position in range(len(items))]
