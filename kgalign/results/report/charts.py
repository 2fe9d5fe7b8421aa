"""Small plots. `page.html` draws them as SVG, so the report needs no script or file from elsewhere."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

# These are the edges of the plot, in a picture of 420 by 250.
LEFT = 52
RIGHT = 408
TOP = 10
BOTTOM = 210

MAX_STEPS = 6  # An axis has about this many steps at most.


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
    def over(cls, label: str, low: float, high: float, min_step: float = 0.01) -> "Axis":
        """Return an axis that covers the range in a few round steps."""
        rough_step = max((high - low) / MAX_STEPS, min_step)
        power = 10 ** math.floor(math.log10(rough_step))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough_step)
        last = math.ceil(high / step - 1e-6)
        first = min(math.floor(low / step + 1e-6), last - 1)
        return cls(label, [round(n * step, 6) for n in range(first, last + 1)])

    def place(self, value: float, start: int, end: int) -> float:
        """Return a value's coordinate, if the axis is drawn from `start` to `end`."""
        return round(start + (end - start) * (float(value) - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


@dataclass(frozen=True)
class Chart:
    title: str
    note: str
    x_axis: Axis
    y_axis: Axis
    series: list[Series]

    def x(self, value: float) -> float:
        return self.x_axis.place(value, LEFT, RIGHT)

    def y(self, value: float) -> float:
        return self.y_axis.place(value, BOTTOM, TOP)

    def points(self, series: Series) -> list[tuple[float, float, float]]:
        """Return the place of each point in the picture, and its value."""
        return [(self.x(x), self.y(y), round(float(y), 3)) for x, y in zip(series.x, series.y, strict=True)]
