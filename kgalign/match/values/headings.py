"""What a field's heading suggests, where its values cannot show whether a difference makes another thing."""

import re

# Each pattern is searched for in the heading's words, which are in lower case with spaces between them.
_VARIANT = re.compile(
    r"size|colou?r|capacity|edition|version|vintage|variant|strength|flavou?r|\bkind\b|season|episode|volume"
    r"|größe|farbe|taille|couleur|talla|taglia"
)
_CHANGING = re.compile(r"updat|modif|chang|\blast\b|latest|expir|seen|timestamp|creat|scrap|retriev|export")
_CONTACT = re.compile(r"mail|\burl\b|web|homepage")
_POSTAL = re.compile(r"zip|post ?code|postal|\bplz\b")
_KEY = re.compile(r"\b(id|no|nr|num|number|key|ref|reg|ssn|vat|sku|serial)\b|nummer|numéro")


def names_variant(heading: str) -> bool:
    return _has(_VARIANT, heading)


def names_changing_date(heading: str) -> bool:
    return _has(_CHANGING, heading)


def names_contact(heading: str) -> bool:
    return _has(_CONTACT, heading)


def names_postcode(heading: str) -> bool:
    return _has(_POSTAL, heading)


def names_key(heading: str) -> bool:
    return _has(_KEY, heading)


def _has(pattern: re.Pattern[str], heading: str) -> bool:
    return bool(pattern.search(re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", heading).lower()))
