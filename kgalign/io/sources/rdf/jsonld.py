"""JSON-LD made ready for a parser that fetches nothing."""

import json
import math
import re
from pathlib import Path

from kgalign.data.errors import InputError
from kgalign.io.streams.json import TOO_DEEP, parse_json
from kgalign.io.streams.lines import lines

_SCHEMA_ORG = re.compile(r"https?://schema\.org(/|/docs/jsonldcontext\.json(ld)?)?")
# This is nearly all that schema.org's context says.
SCHEMA_ORG_CONTEXT = {"@vocab": "http://schema.org/", "schema": "http://schema.org/", "id": "@id", "type": "@type"}
MAX_SHOWN_ADDRESS_LENGTH = 200
PART_LENGTH = 2**20  # A document may be one line of any length, so it is read in parts.


def offline_document(path: Path, encoding: str) -> str:
    """Return the document with schema.org's context written out. Any other context that it only names is an error."""

    def context(given: object) -> object:
        if isinstance(given, list):
            return list(map(context, given))
        address = given.get("@import") if isinstance(given, dict) else given
        if not isinstance(address, str):
            return inlined(given)
        if address is given and _SCHEMA_ORG.fullmatch(address):
            return SCHEMA_ORG_CONTEXT
        cause = f"its @context is at {address[:MAX_SHOWN_ADDRESS_LENGTH]}, and kgalign fetches nothing"
        raise InputError(path, None, f"{cause}; put that context's content in its place")

    def inlined(value: object) -> object:
        if isinstance(value, dict):
            return {key: context(item) if key == "@context" else inlined(item) for key, item in value.items()}
        if isinstance(value, float) and not math.isfinite(value):
            # Python writes NaN and Infinity, which are no JSON.
            return None if math.isnan(value) else str(value)
        return list(map(inlined, value)) if isinstance(value, list) else value

    text = "".join(line for _, line in lines(path, encoding, cut_at=PART_LENGTH))
    try:
        return json.dumps(inlined(parse_json(path, text, exact=False)))
    except RecursionError:
        raise InputError(path, None, TOO_DEEP) from None
