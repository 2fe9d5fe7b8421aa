"""Which differences are mere changes to a thing that its other values identify."""

import numpy as np

from kgalign.data.arrays import Reals
from kgalign.match.lookalikes.aspects import NAME_KINDS
from kgalign.match.lookalikes.table import Table, any_of


def unexcused_differences(table: Table) -> Reals:
    """Return the differences that could make a pair two things, shape (pairs, aspects).

    A pair with an equal key, or with a unique name and another unique value, is one thing if no date differs. It may
    have moved, so its addresses and the like do not count. Nor does a common name beside an equal value.
    """
    is_name = table.are(*NAME_KINDS)
    has_unique_name = any_of(table.identifies, table.are("replaced word"))
    has_unique_value = any_of(table.identifies, ~is_name)
    is_identified = np.maximum(has_unique_name * has_unique_value, any_of(table.identifies, table.are("key")))
    may_have_moved = is_identified * (1 - any_of(table.differs, table.are("date")))
    can_change = ~is_name & ~table.are("date", "near date", "variant", "key")
    has_equal_value = any_of(table.agrees, table.are("date", "key", "code", "contact", "text", "neighbours"))
    excused = np.outer(may_have_moved, can_change) + np.outer(has_equal_value, table.are("common name"))
    return np.asarray(table.differs * (1 - excused))
