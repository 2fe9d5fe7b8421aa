"""Refusing an argument of the wrong type at the door of a public function, by what its annotation says."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from kgalign.data.errors import KgalignError

P = ParamSpec("P")
R = TypeVar("R")

# For each annotation, the types that serve as well, and what an error calls them.
_ACCEPTED: dict[Any, tuple[Any, str]] = {
    NoneType: (NoneType, "None"),
    str: (str, "a string"),
    Path: (os.PathLike, "a path"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    Mapping: (Mapping, "a dictionary"),
    Sequence: (Iterable, "a list"),
    tuple: (tuple | list, "a tuple"),
}


def described(given: object) -> str:
    """Return the type of an argument, for an error message."""
    return "None" if given is None else f"an object of the type {type(given).__name__}"


def checking_types(function: Callable[P, R]) -> Callable[P, R]:
    """Return the function with a check of its arguments' types. A value that is typed as Any is its own to check."""
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        for name, given in signature.bind(*args, **kwargs).arguments.items():
            parameter = signature.parameters[name]
            for value in given if parameter.kind is parameter.VAR_POSITIONAL else [given]:
                check_type(value, parameter.annotation, f"{function.__name__}: {name}")
        return function(*args, **kwargs)

    return checked


def check_type(given: object, annotation: Any, name: str) -> None:
    """Raise an error unless a value, and the keys and values of a dictionary, fit the annotation."""
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    fitting = [option for option in options if _fits(given, option)]
    if not fitting:
        expected = " or ".join(dict.fromkeys(_accepted(option)[1] for option in options if option is not NoneType))
        raise KgalignError(f"{name} must be {expected}, and not {described(given)}")
    if isinstance(given, Mapping) and get_origin(fitting[0]) is Mapping:
        of_keys, of_values = get_args(fitting[0])
        for key, value in given.items():
            check_type(key, of_keys, f"{name}: the key {key!r}")
            check_type(value, of_values, f"{name}[{key!r}]")


def _fits(given: object, annotation: Any) -> bool:
    if annotation is bool:
        return given is None or isinstance(given, Integral) or type(given).__name__ == "bool"  # numpy has one too.
    return isinstance(given, _accepted(annotation)[0])


def _accepted(annotation: Any) -> tuple[Any, str]:
    kind = get_origin(annotation) or annotation
    if kind in _ACCEPTED:
        return _ACCEPTED[kind]
    if kind is bool:
        return bool, "True or False"
    if isinstance(kind, type) and kind.__module__.startswith("kgalign."):
        return kind, f"a kgalign.{kind.__name__}"
    return object, "anything"
