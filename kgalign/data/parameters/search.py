"""The numbers of the approximate nearest-neighbour search, which large graphs need on a CPU."""

from pydantic import PositiveInt

from kgalign.data.choices import Choices


class SearchParameters(Choices):
    max_exact_pairs: PositiveInt = 2**30
    """A search among more pairs of rows goes through an index."""
    max_unindexed_rows: PositiveInt = 5000
    """It stays exact if one side has no more rows than this, since they would not repay the index."""
    probes: PositiveInt = 32
    """A query scans this many of the index's lists."""
    rescored: PositiveInt = 8
    """For each neighbour that is wanted, this many candidates are scored exactly."""
    training_rows_per_list: PositiveInt = 40
    """The centres of the lists are found from this many rows for each."""
