"""What a field's heading suggests, where its values cannot show whether a difference makes another thing."""

import re

# Each pattern must match whole words of the heading, which are in lower case with spaces between them.
_VARIANT = (
    "size|colou?r|capacity|edition|version|vintage|variant|strength|dos(e|age)|flavou?r|kind|season|episode|volume"
    "|größe|farbe|taille|couleur|talla|taglia"
)
_CHANGING = r"(updat|modif|chang|expir|scrap|retriev|export)\w*|last|latest|seen|timestamp|created( at| on)"
_BOOKKEEPING = (
    r"(creat|insert|import)\w*|joined|sign ?up|added|entered|[ug]uid|(row|record) (id|no|number)|source|batch"
)
_CONTACT = r"\w*mail|url|web|website|homepage"
_POSTAL = r"zip\w*|post ?code|postal\w*|plz"
_KEY = r"id|no|nr|num|number|key|ref|reg|ssn|vat|sku|serial|\w*nummer|numéro"


def names_variant(heading: str) -> bool:
    return _has(_VARIANT, heading)


def names_changing_date(heading: str) -> bool:
    return _has(_CHANGING, heading)


def names_bookkeeping(heading: str) -> bool:
    """Return whether a field is about how a record was entered, and so differs between two records of one thing."""
    return _has(_BOOKKEEPING, heading)


def names_contact(heading: str) -> bool:
    return _has(_CONTACT, heading)


def names_postcode(heading: str) -> bool:
    return _has(_POSTAL, heading)


def names_key(heading: str) -> bool:
    return _has(_KEY, heading)


def _has(pattern: str, heading: str) -> bool:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", heading).lower()
    return bool(re.search(rf"\b(?:{pattern})\b", words))
