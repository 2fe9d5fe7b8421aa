"""Using all cores for NumPy's and SciPy's routines, which each run on one and release the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_ITEMS_AHEAD = 4  # Each may be large, and more threads would wait for the interpreter's lock.


def map_in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return the function's result for each item, in order. It uses as many threads as torch does."""
    if torch.get_num_threads() == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(function, items))


def iterate_in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield what `map_in_threads` returns. It works ahead by one item for each thread, so few are held at once."""
    threads = min(torch.get_num_threads(), MAX_ITEMS_AHEAD)
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
