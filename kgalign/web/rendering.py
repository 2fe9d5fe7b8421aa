"""Turning values into responses. The templates escape all text."""

import re
from importlib.metadata import version
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from kgalign.reviews import side_by_side, wording
from kgalign.web import drawings

FOR_PROGRAMS = ("/api/", "/reconcile/", "/openapi.json")
# The API's messages name the options of commands. These are the controls that do the same.
CONTROLS = {
    "--id-column": "“Id” above a column",
    "--name-column": "“Name” above a column",
    "say --table-kind GRAPH=entities, GRAPH=triples or GRAPH=edges, or name its columns with --edge-columns": (
        "choose under “Each row is”"
    ),
    "say --table-kind GRAPH=entities or GRAPH=edges": "choose under “Each row is”",
    "--table-kind": "“Each row is”",
    "with --pair A,B": "under “Between”",
    "--prefix": "“Prefix”",
    "--encoding": "“Encoding”",
    "--links-min-confidence": "a file that has only the sure ones",
    "--links": "“Known links”",
    "--replace, or another --name": "“Replace”, or another name",
    "--replace": "“Replace”",
    "--split one entity off": "split one record off under Explore",
    "--rejoin": "“Rejoin” under Explore",
    "`kgalign review DATASET --list`": "The list of decisions",
    "then repeat the command": "then try again",
}
_OPTION = re.compile(f"({'|'.join(map(re.escape, CONTROLS))})( (GRAPH=\\w*|P\\b))?")


def url(path: str, /, **query: object) -> str:
    """Return an address on this server. Parameters that are empty are left out."""
    given = {name: value for name, value in query.items() if value not in ("", None)}
    return f"{path}?{urlencode(given)}" if given else path


def as_sentence(message: object) -> str:
    """Return a message of the API in the workbench's own terms."""
    text = _OPTION.sub(lambda found: CONTROLS[found[1]], str(message))
    text = re.sub(r"name one, as in .*#SHEET", "choose one under “Sheet”", text)
    first_word = text.partition(" ")[0]
    text = text[:1].upper() + text[1:] if first_word.isalpha() else text
    return text if text.endswith((".", "?", "…")) else f"{text}."


def template(name: str, /, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(name).render(values), status)


def failure(request: Request, status: int, title: str, advice: str) -> Response:
    """Return what went wrong and what to do, for a person or for a program. It shows nothing of any dataset."""
    if is_for_program(request):
        return JSONResponse({"detail": f"{title}. {advice}"}, status)
    return template("failure.html", status, title=title, advice=advice)


def is_for_program(request: Request) -> bool:
    return str(request.scope["path"]).startswith(FOR_PROGRAMS)


_TEMPLATES = Environment(
    loader=PackageLoader("kgalign.web"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
)
_TEMPLATES.globals |= {
    "url": url,
    "version": version("kgalign"),
    "wording": wording,
    "marked": side_by_side.marked,
    "drawings": drawings,
}
_TEMPLATES.filters |= {
    "number": "{:,.0f}".format,
    "counted": wording.counted,
    "percentage": wording.percentage,
    "sentence": as_sentence,
}
