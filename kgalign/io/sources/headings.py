"""The headings that give a column, or a property of nodes, a meaning. All are spelled as `words` returns them."""

import re

from kgalign.io.tables.table import UNNAMED, words

ROW_NUMBERS = (UNNAMED.format(1), "unnamed 0", "row", "index")
IDS = ("id", "uri", "iri", "identifier", "identifiant", "key", "uuid", "uid", "guid", *ROW_NUMBERS)
NAMES = (
    *("name", "pref label", "label", "full name", "display name", "title", "nom", "libellé", "titre", "nombre"),
    *("título", "nome", "titolo", "naam", "bezeichnung", "titel", "название", "имя", "名前", "名称", "이름"),
    *("氏名", "姓名", "firmenname", "会社名"),
)
GIVEN_NAMES = (
    *("first name", "firstname", "given name", "givenname", "given names", "forename", "forenames", "fname"),
    *("name first", "name given", "vorname", "prénom", "prenom", "voornaam", "名"),
)
MIDDLE_NAMES = ("middle name", "middlename", "middle names", "middle", "middle initial", "tussenvoegsel", "отчество")
FAMILY_NAMES = (
    *("last name", "lastname", "family name", "familyname", "surname", "lname", "name last", "name family"),
    *("nachname", "familienname", "nom de famille", "achternaam", "姓"),
)
# In these pairs of a given and a family name, one heading alone would mean the whole name, or something else.
NAME_PAIRS = (
    *(("name", "surname"), ("name", "last name"), ("name", "lastname"), ("vorname", "name"), ("prénom", "nom")),
    *(("prenom", "nom"), ("nombre", "apellido"), ("nombre", "apellidos"), ("nombres", "apellidos")),
    *(("nome", "cognome"), ("nome", "sobrenome"), ("имя", "фамилия")),
)
BARE_NAME_PAIRS = (("first", "last"), ("given", "family"))  # These count only where no column holds a whole name.
TYPES = ("type", "entity type", "node type", "rdf type")

# These pairs head the two ends of an edge. A table of entities may have the possible ones too, for dates or places.
SURE_ENDS = (
    *(("subject", "object"), ("head", "tail"), ("node1", "node2"), ("source", "target"), ("src", "dst")),
    *(("src", "tgt"), ("subj", "obj"), ("s", "o"), ("h", "t"), ("entity1", "entity2")),
)
POSSIBLE_ENDS = (("from", "to"), ("start", "end"), ("source", "destination"))
SURE_RELATIONS = (
    *("relation", "predicate", "relationship", "relation type", "relationship type", "rel type", "edge type"),
    *("property", "rel", "pred", "interaction", "type", "p", "r"),
)
POSSIBLE_RELATIONS = ("label", "edge label", "kind", "name")
EDGE_PROPERTIES = ("weight", "score", "confidence", "description", "directed", "timeset", "keywords")

_OTHER_NAME = re.compile(r"(alias|synonym|alt label|(other|alt|alternative) name)(e?s)?|(name|label) (?!id|no)[a-z]{2}")
_ID_HEADING = re.compile(r".* (id|key|uuid)|\w{4,}id|id .*|no|nr")
_END_SUFFIX = re.compile(r" ?(node |entity )?(id|node|entity|name|key)$")


def is_id_heading(heading: str) -> bool:
    """Say whether a column is called like an id, whose values say nothing of the entity."""
    return words(heading) in IDS or bool(_ID_HEADING.fullmatch(words(heading)))


def is_other_name(heading: str) -> bool:
    """Say whether a column holds further names, as `aliases` and `name_fr` do."""
    return bool(_OTHER_NAME.fullmatch(words(heading)))


def end_columns(headings: list[str], pairs: tuple[tuple[str, str], ...]) -> tuple[str, str] | None:
    """Return the headings of the first of `pairs` that is there, also as in source_id or `Node 1`."""
    bare = {_END_SUFFIX.sub("", words(heading)).replace(" ", ""): heading for heading in reversed(headings)}
    bare |= {words(heading): heading for heading in reversed(headings)}
    return next(((bare[start], bare[end]) for start, end in pairs if start in bare and end in bare), None)
