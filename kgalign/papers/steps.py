"""Running a training's queue of steps."""

from collections import deque
from collections.abc import Callable
from typing import Protocol, TypeVar

Steps = deque[Callable[[], None]]


class Stepwise(Protocol):
    steps: Steps


T = TypeVar("T", bound=Stepwise)


def carried_out(begin: Callable[[], T]) -> T:
    training = begin()
    while training.steps:
        training.steps.popleft()()
    return training
