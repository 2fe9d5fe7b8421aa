"""Which reviewer is looking at which case, so that no two are given the same."""

import threading
import time
from collections.abc import Iterable
from typing import NamedTuple

from kgalign.reviews.verdicts import Case

LEASE_SECONDS = 150  # An open page renews its lease before then, even in a background tab.


class _Lease(NamedTuple):
    dataset: str
    case: Case
    ends: float


class Leases:
    """The cases that are on someone's screen. Each holder has one at a time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_holder: dict[str, _Lease] = {}

    def take(self, holder: str, dataset: str, cases: Iterable[Case]) -> Case | None:
        """Lease the first of these cases that nobody else holds, and return it."""
        with self._lock:
            self._by_holder.pop(holder, None)
            taken = {case.identity for case in self._held(dataset)}
            found = next((case for case in cases if case.identity not in taken), None)
            if found:
                self._by_holder[holder] = _Lease(dataset, found, time.monotonic() + LEASE_SECONDS)
            return found

    def renew(self, holder: str) -> None:
        with self._lock:
            if lease := self._by_holder.get(holder):
                self._by_holder[holder] = lease._replace(ends=time.monotonic() + LEASE_SECONDS)

    def held(self, dataset: str) -> list[Case]:
        with self._lock:
            return self._held(dataset)

    def _held(self, dataset: str) -> list[Case]:
        now = time.monotonic()
        self._by_holder = {holder: lease for holder, lease in self._by_holder.items() if lease.ends > now}
        return [lease.case for lease in self._by_holder.values() if lease.dataset == dataset]
