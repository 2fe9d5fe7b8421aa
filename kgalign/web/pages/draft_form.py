"""Reading the form in which the user corrects a draft.

Its fields are numbered by the sources and by the graphs, in the order that those had when the form was shown.
"""

from pathlib import Path

from pydantic import ValidationError
from starlette.datastructures import FormData

from kgalign.data.errors import KgalignError
from kgalign.io.streams.compression import suffix_of
from kgalign.web.work.drafts import Draft, GraphChoices, Upload

PLAIN_TEXT = (".csv", ".tsv", ".txt", ".tab", ".jsonl", ".ndjson", "")
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European (Windows)",
    "cp1250": "Central European (Windows)",
    "cp1251": "Cyrillic (Windows)",
    "cp1253": "Greek (Windows)",
    "cp1254": "Turkish (Windows)",
    "cp1255": "Hebrew (Windows)",
    "cp1256": "Arabic (Windows)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB 18030)",
    "cp950": "Chinese (Big5)",
    "cp949": "Korean",
}


def read_form(draft: Draft, form: FormData) -> None:
    """Change the draft to what the form says."""
    graphs = list(draft.graphs)
    choices = {graph: _graph_choices(form, number) for number, graph in enumerate(graphs)}

    new_names: dict[str, str] = {}
    for number, source in enumerate(draft.sources):
        source.sheet = _text(form, f"sheet-{number}")
        if _text(form, f"encoding-{number}") in ENCODINGS and has_encoding(source):
            source.encoding = _text(form, f"encoding-{number}")
        if not source.linked_graph:
            name = _text(form, f"graph-{number}") or source.graph
            new_names.setdefault(source.graph, name)
            source.graph = name
    for number, source in enumerate(draft.sources):
        positions = [int(end) for end in _text(form, f"links-{number}").split(",") if end.isdecimal()]
        if len(positions) == 2 and max(positions) < len(graphs) and not source.is_label:
            source.graph, source.linked_graph = (new_names[graphs[position]] for position in positions)
        elif source.linked_graph:
            source.graph, source.linked_graph = draft.free_graph(source.name), ""

    # Where two graphs have become one, the first one's choices hold.
    draft.choices = {new_names[graph]: own for graph, own in reversed(choices.items())}
    draft.dataset = _text(form, "dataset")
    draft.replaces = "replaces" in form


def has_encoding(source: Upload) -> bool:
    """Return whether a source is plain text, whose encoding only the user can know."""
    return not source.is_label and suffix_of(Path(source.name)) in PLAIN_TEXT


def _graph_choices(form: FormData, number: int) -> GraphChoices:
    roles = zip(form.getlist(f"column-{number}"), form.getlist(f"role-{number}"), strict=False)
    given = {
        "roles": {column: role for column, role in roles if column and role},
        "kind": _text(form, f"kind-{number}") or None,
        "duplicates": _text(form, f"duplicates-{number}") or None,
    }
    try:
        return GraphChoices.model_validate(given)
    except ValidationError:
        raise KgalignError("a choice is not among those that the page offers; load the page again") from None


def _text(form: FormData, name: str) -> str:
    return str(form.get(name, "")).strip()
