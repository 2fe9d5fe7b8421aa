"""Telling what kind of thing each entity is, since each kind is called by other variants of its name."""

import re
from collections import Counter
from typing import Literal

from benchmarks.extracted.graphs import Graph

Kind = Literal["person", "company", "organisation", "place", "other"]

# A relation whose name matches one of these patterns says what kind its subject is.
SUBJECT_KINDS: dict[Kind, str] = {
    "person": r"birth|born|death|died|occupation|profession|spouse|married|nationality|citizen|almamater|graduated"
    r"|playsfor|actedin|directed$|edited$|wrotemusic|worksat",
    "company": r"industry|parentcompany|subsidiary|product$",
    "organisation": r"stadium|arena|ground$|campus|ideology",
    "place": r"timezone|capital|largestcity|biggestcity|countyseat|ispartof$|^(north|south|east|west)",
    "other": r"starring|director$|distributor|stylisticorigin|bandmember",
}
# These say what kind its object is.
OBJECT_KINDS: dict[Kind, str] = {
    "person": r"starring|director$|writer|cinematography|editing|spouse|married|bandmember|keyperson|foundedby|child",
    "company": r"label$|distributor|studio|network|compan(y|ies)|subsidiary",
    "organisation": r"club|team|almamater|graduated|playsfor|affiliated|worksat|party",
    "place": r"place$|bornin|diedin|country|city|state$|hometown|locat|residence|headquarter|capital|citizen",
    "other": r"genre|occupation|profession|language|award|prize|actedin|directed$|edited$|created|movie|notablework",
}


def entity_kinds(graph: Graph) -> list[Kind]:
    """Return the kind that most of each entity's facts point to."""
    subject_kinds = [_kind_by(SUBJECT_KINDS, name) for name in graph.relations]
    object_kinds = [_kind_by(OBJECT_KINDS, name) for name in graph.relations]
    votes = [Counter[Kind]() for _ in graph.entities]
    for subject, relation, object_ in graph.facts.tolist():
        for entity, kind in ((subject, subject_kinds[relation]), (object_, object_kinds[relation])):
            if kind:
                votes[entity][kind] += 1
    return [own.most_common(1)[0][0] if own else "other" for own in votes]


def _kind_by(patterns: dict[Kind, str], relation: str) -> Kind | None:
    letters = re.sub(r"[\W_]", "", relation).lower()
    return next((kind for kind, pattern in patterns.items() if re.search(pattern, letters)), None)
