"""All kinds of evidence for one set of entities."""

import pkgutil
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Any, TypeVar, cast

from kgalign.data.errors import KgalignError
from kgalign.match import features
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.matches import Context

E = TypeVar("E", bound=EntityEvidence)


class EvidenceCollection:
    """It prepares the kinds of evidence that a matcher has `saved`, or with none saved, all that apply."""

    def __init__(self, entities: Entities, saved: Mapping[str, Any] | None = None) -> None:
        self.entities = entities
        self._saved = restored_evidence(saved or {})
        self._prepared: dict[type[EntityEvidence], EntityEvidence] = {}
        if saved is None:
            self._kinds = [kind for kind in evidence_kinds() if kind.applies_to(entities)]
        else:
            self._kinds = [kind for kind in evidence_kinds() if kind.__name__ in saved]

    def __iter__(self) -> Iterator[EntityEvidence]:
        return map(self.require, self._kinds)

    def find(self, kind: type[E]) -> E | None:
        """Return the evidence of this kind, if it is in use."""
        return self.require(kind) if kind in self._kinds else None

    def require(self, kind: type[E]) -> E:
        """Return the evidence of a kind that is known to be in use. It is prepared on first need."""
        if kind not in self._prepared:
            self._prepared[kind] = kind(self.entities, self._saved.get(kind.__name__), self)
        return cast(E, self._prepared[kind])

    def fit(self, context: Context, round_number: int) -> None:
        """Let each kind learn from the links so far."""
        rng = self.entities.rng("evidence", round_number)
        for evidence in self:
            evidence.fit(context, round_number, rng)

    def learned(self) -> dict[str, Any]:
        """Return what each kind has learned, by the name of its class."""
        return {type(evidence).__name__: evidence.learned for evidence in self}


def restored_evidence(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Return what each kind of evidence has learned as its own type. A file gives it as plain dictionaries."""
    kinds = {kind.__name__: kind for kind in evidence_kinds()}
    if missing := saved.keys() - kinds.keys():
        raise KgalignError(f"the run uses the evidence {min(missing)}, which this kgalign lacks; train again")
    return {name: own if own is None else kinds[name].saved_as.model_validate(own) for name, own in saved.items()}


@cache
def evidence_kinds() -> list[type[EntityEvidence]]:
    """Return the kinds of evidence in this package's modules, in the order of their names."""
    for module in pkgutil.iter_modules(features.__path__):
        import_module(f"{features.__name__}.{module.name}")
    return sorted(EntityEvidence.__subclasses__(), key=lambda kind: kind.__name__)
