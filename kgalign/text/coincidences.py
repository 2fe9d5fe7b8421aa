"""What a column's own values cannot show, and their coincidences with the values of other graphs can."""

import datetime
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
from scipy.special import bdtrc

from kgalign.data.arrays import Reals
from kgalign.text.dates import EPOCHS, LATEST_YEAR

# Days coincide by accident as often as they do when they are moved a little. Whole weeks keep their weekdays.
SHIFTS_IN_DAYS = (-28, -21, -14, -7, 7, 14, 21, 28)
MIN_COINCIDENCES = 3
MAX_P_VALUE = 1e-6
MIN_EXPLAINED_SHARE = 0.02
# Two columns also hold the same dates if they have this many days, and begin, centre and end alike.
MIN_DAYS_FOR_SPREAD = 50
SPREAD_QUANTILES = (0.02, 0.5, 0.98)
SPREAD_TOLERANCES = (0.03, 0.1, 0.03)  # These are shares of the time from the first quantile to the last.
MAX_SPAN_TO_AGE = 0.5  # Any amounts may spread like dates that reach back to near the epoch.
LATEST_YEARS = range(1899, 2100)


def epoch_of(numbers: Reals, date_columns: Iterable[Reals]) -> str:
    """Return the one of the EPOCHS in which a column's numbers are the dates of another column, or an empty string.

    Each of the `date_columns` holds the distinct ordinals of its days, in order.
    """
    p_values = {"": 1.0}
    readings = {name: _days_of(numbers, name) for name in EPOCHS}
    readings = {name: days for name, days in readings.items() if len(days) >= MIN_COINCIDENCES}
    for other_days in date_columns:
        for name, days in readings.items():
            if days[0] > other_days[-1] or days[-1] < other_days[0]:
                continue
            p_value = _p_value(days, other_days)
            if p_value <= MAX_P_VALUE or _spread_alike(days, other_days, name):
                p_values[name] = min(p_value, MAX_P_VALUE, p_values.get(name, 1))
    return min(p_values, key=lambda name: p_values[name])


def latest_year_of(guessed_dates: Iterable[str], full_dates: Collection[str]) -> int:
    """Return the end of the hundred years that put most dates with two-digit years among the `full_dates`.

    All dates are spelled as 19690505. A tie goes to the year that is nearest to LATEST_YEAR.
    """
    in_each_century = (century + date[2:] for date in guessed_dates for century in ("18", "19", "20"))
    by_year = Counter(int(date[:4]) for date in in_each_century if date in full_dates)

    def merit(latest_year: int) -> tuple[int, int]:
        coincidences = sum(count for year, count in by_year.items() if latest_year - 100 < year <= latest_year)
        return coincidences, -abs(latest_year - LATEST_YEAR)

    return max(LATEST_YEARS, key=merit)


def _days_of(numbers: Reals, epoch_name: str) -> Reals:
    """Return the distinct days that the numbers stand for, in order. If most stand for none, there are none."""
    epoch = EPOCHS[epoch_name]
    days = epoch.origin.toordinal() + numbers // epoch.units_per_day
    is_day = (numbers >= epoch.min_count) & (days > 0) & (days <= datetime.date.max.toordinal())
    return np.unique(days[is_day]) if 2 * is_day.sum() > len(numbers) else days[:0]


def _p_value(days: Reals, other_days: Reals) -> float:
    """Return the probability that so many days coincide by accident, which would favour the shifted days as much."""
    observed = _count_common(days, other_days)
    if observed < max(MIN_COINCIDENCES, MIN_EXPLAINED_SHARE * min(len(days), len(other_days))):
        return 1
    by_accident = sum(_count_common(days + shift, other_days) for shift in SHIFTS_IN_DAYS)
    return float(bdtrc(observed - 1, observed + by_accident, 1 / (len(SHIFTS_IN_DAYS) + 1)))


def _count_common(days: Reals, other_days: Reals) -> int:
    positions = np.searchsorted(other_days, days).clip(max=len(other_days) - 1)
    return int((other_days[positions] == days).sum())


def _spread_alike(days: Reals, other_days: Reals, epoch_name: str) -> bool:
    """Return whether two columns cover the same time. This shows where nearly every day coincides, or few rows do."""
    if min(len(days), len(other_days)) < MIN_DAYS_FOR_SPREAD:
        return False
    quantiles = np.quantile(days, SPREAD_QUANTILES)
    other_quantiles = np.quantile(other_days, SPREAD_QUANTILES)
    span = other_quantiles[-1] - other_quantiles[0]
    age = other_quantiles[-1] - EPOCHS[epoch_name].origin.toordinal()
    is_alike = np.abs(quantiles - other_quantiles) <= span * np.array(SPREAD_TOLERANCES)
    return bool(is_alike.all() and span <= MAX_SPAN_TO_AGE * age)
