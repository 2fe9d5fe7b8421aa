from itertools import count, islice

import pytest
import torch

from kgalign.compute.threads import iterate_in_threads


@pytest.mark.parametrize("threads", [1, 3])
def test_results_come_in_order_and_few_items_are_taken_ahead(threads, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    assert list(iterate_in_threads(str, range(10))) == list("0123456789")
    endless = count()
    assert list(islice(iterate_in_threads(str, endless), 5)) == list("01234")
    assert next(endless) <= 5 + threads
