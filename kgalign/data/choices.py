"""The base of every set of options: typed, immutable and checked."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from kgalign.data.errors import KgalignError


class OptionError(KgalignError, ValueError):
    """An option has a bad value, or there is no such option."""


class Choices(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    if not TYPE_CHECKING:  # A type checker makes the signature from the fields.

        def __init__(self, /, **values: Any) -> None:
            try:
                super().__init__(**values)
            except ValidationError as error:
                raise OptionError("; ".join(map(_cause, error.errors()))) from None

        # With this mark pydantic builds nested groups itself, and so keeps the whole path to a bad value.
        __init__.__pydantic_base_init__ = True

    @classmethod
    def checked(cls, /, **values: Any) -> Self:
        """Build the options from `values`.

        A key may lead into a group of options, as `matching.blocking.nearest` does.
        """
        return cls(**_nested(values))


def _nested(values: dict[str, Any]) -> dict[str, Any]:
    """Turn the keys that hold dots into nested dictionaries."""
    plain = {key: value for key, value in values.items() if "." not in key}
    groups: dict[str, dict[str, Any]] = {}
    for key in values.keys() - plain.keys():
        group, _, rest = key.partition(".")
        if group in plain:
            raise KgalignError(f"{key}: {group} is set as a whole too")
        groups.setdefault(group, {})[rest] = values[key]
    return plain | {group: _nested(own) for group, own in groups.items()}


def _cause(problem: ErrorDetails) -> str:
    # pydantic also lists positions and the members of a union, which are no part of an option's name.
    name = ".".join(part for part in problem["loc"] if isinstance(part, str) and part.isidentifier() and part != "str")
    if problem["type"] == "extra_forbidden":
        return f"{name}: there is no such setting"
    if problem["type"] == "model_type":
        return f"{name}: this is a group of settings; name one of them, as in {name}.NAME"
    message = problem["msg"].removeprefix("Value error, ")
    return f"{name}: {message}" if name else message
