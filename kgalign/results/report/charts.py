"""Small plots. `page.html` draws them as SVG, so the report needs no script or file from elsewhere."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

LEFT, RIGHT, TOP, BOTTOM = 52, 408, 10, 210  # of the plot, in a picture of 420 by 250


class Series(NamedTuple):
    label: str
    x: Sequence[float] | np.ndarray
    y: Sequence[float] | np.ndarray
    mark: Literal["line", "bars", "guide"] = "line"


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: list[float]

    @classmethod
    def over(cls, label: str, low: float, high: float, finest: float = 0.01) -> "Axis":
        """With at most six round steps, none smaller than `finest`."""
        least = max((high - low) / 6, finest)
        power = 10 ** math.floor(math.log10(least))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= least)
        first, last = math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6)
        return cls(label, [round(n * step, 6) for n in range(min(first, last - 1), last + 1)])

    def place(self, value: float, start: int, end: int) -> float:
        return round(start + (end - start) * (float(value) - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


@dataclass(frozen=True)
class Chart:
    title: str
    note: str
    across: Axis
    up: Axis
    series: list[Series]

    def x(self, value: float) -> float:
        return self.across.place(value, LEFT, RIGHT)

    def y(self, value: float) -> float:
        return self.up.place(value, BOTTOM, TOP)

    def points(self, series: Series) -> list[tuple[float, float, float]]:
        """Each one's place, and its value."""
        return [(self.x(x), self.y(y), round(float(y), 3)) for x, y in zip(series.x, series.y, strict=True)]
