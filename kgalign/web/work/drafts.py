"""A draft: the files and labels of a dataset that is to be loaded, and what the user has said about them."""

import re
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel, ValidationError

from kgalign.data.errors import KgalignError
from kgalign.data.ingest_options import TableKind
from kgalign.data.nodes import SCHEME
from kgalign.data.rules.stated import Rules
from kgalign.data.settings import Columns
from kgalign.data.source import Source
from kgalign.io.streams.compression import stem_of, suffix_of
from kgalign.io.streams.lines import lines
from kgalign.store import files
from kgalign.store.run import runs_folder

DRAFT_FILE = "draft.json"
FILES = "files"
RECODED = "recoded"  # This folder has a copy in UTF-8 of each file that is in another encoding.
UTF_8 = "utf-8"
MAX_FILE_NAME_BYTES = 200
Role = Literal["id", "name", "key", "ignore"]
_ID = re.compile(r"[0-9a-f]{16}")
_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|#]')


class Upload(BaseModel):
    """An uploaded file, or a label of the database."""

    name: str
    is_label: bool = False
    sheet: str = ""
    encoding: str = UTF_8
    graph: str
    linked_graph: str = ""
    """If this is given, the file holds known links between `graph` and this one."""


class GraphChoices(BaseModel):
    roles: dict[str, Role] = {}
    """What some columns are. kgalign works out the others."""
    kind: TableKind | None = None
    duplicates: Literal["unique", "duplicates"] | None = None

    def with_role(self, role: Role) -> tuple[str, ...]:
        return tuple(column for column, own in self.roles.items() if own == role)

    @property
    def columns(self) -> Columns:
        return Columns(
            id=self.with_role("id") or None, name=self.with_role("name") or None, kind=self.kind, number_rows=True
        )


class Draft(BaseModel):
    folder: Path
    dataset: str = ""
    sources: list[Upload] = []
    choices: dict[str, GraphChoices] = {}
    replaces: bool = False
    loaded: Source | None = None
    """Once it is trained on, the draft is kept while the dataset holds just this data, so that it can be corrected."""

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def graphs(self) -> dict[str, list[Path | str]]:
        """Each graph's sources, as `kgalign.ingest` takes them."""
        graphs: dict[str, list[Path | str]] = {}
        for source in self.sources:
            if not source.linked_graph:
                graphs.setdefault(source.graph, []).append(self._given(source))
        return graphs

    @property
    def links(self) -> dict[tuple[str, str], Path | str]:
        links = {(own.graph, own.linked_graph): self._given(own) for own in self.sources if own.linked_graph}
        if len(links) < sum(bool(own.linked_graph) for own in self.sources):
            raise KgalignError("two files hold the known links of the same graphs; put them into one")
        return links

    @property
    def rules(self) -> Rules:
        """The columns that are keys correspond to each other, in their order."""
        keys: list[dict[str, str]] = []
        ignored = []
        for graph in self.graphs:
            for position, column in enumerate(self.of(graph).with_role("key")):
                if position == len(keys):
                    keys.append({})
                keys[position][graph] = column
            ignored += [{graph: column} for column in self.of(graph).with_role("ignore")]
        return Rules(key=keys, ignore=ignored)

    def of(self, graph: str) -> GraphChoices:
        return self.choices.get(graph, GraphChoices())

    def add_file(self, given_name: str, content: BinaryIO) -> None:
        """Keep an upload under the last part of its name. One with the name of an earlier one replaces that."""
        name = file_name(given_name)
        save_upload(content, self.folder / FILES / name)
        if not any(source.name == name and not source.is_label for source in self.sources):
            self.sources.append(Upload(name=name, graph=self.free_graph(name)))

    def add_label(self, label: str) -> None:
        if not any(source.name == label and source.is_label for source in self.sources):
            self.sources.append(Upload(name=label, is_label=True, graph=self.free_graph(label)))

    def remove(self, position: int) -> None:
        source = self.sources.pop(position)
        if not source.is_label and all(own.name != source.name or own.is_label for own in self.sources):
            self.path(source).unlink(missing_ok=True)
            shutil.rmtree(self.folder / RECODED, ignore_errors=True)

    def without_paths(self, message: object) -> str:
        """Return a message with the uploaded files under their names alone."""
        return re.sub(re.escape(str(self.folder)) + r"([/\\][\w-]+)*[/\\]", "", str(message))

    def path(self, source: Upload) -> Path:
        return self.folder / FILES / source.name

    def recode(self) -> None:
        """Write a copy in UTF-8 of each file that has another encoding, since an ingest takes one for all files."""
        for source in self.sources:
            if source.encoding != UTF_8:
                with files.atomically(self._recoded(source)) as copy, copy.open("w", encoding=UTF_8) as file:
                    file.writelines(line for _, line in lines(self.path(source), source.encoding))

    def save(self) -> None:
        with files.atomically(self.folder / DRAFT_FILE) as path:
            path.write_text(self.model_dump_json(), UTF_8)

    def delete(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _recoded(self, source: Upload) -> Path:
        name = Path(source.name)
        return self.folder / RECODED / source.encoding / (stem_of(name) + suffix_of(name))

    def free_graph(self, source_name: str) -> str:
        """Return a name for the graph of a new source, which no other graph has."""
        plain = re.sub(r"\W+", "_", stem_of(Path(source_name))).strip("_") or "graph"
        names = (plain if number == 1 else f"{plain}_{number}" for number in range(1, len(self.sources) + 2))
        return next(name for name in names if name not in self.graphs)

    def _given(self, source: Upload) -> Path | str:
        if source.is_label:
            return SCHEME + source.name
        if source.encoding != UTF_8:
            return self._recoded(source)
        if re.search(r"[\x00/\\]", source.sheet):
            raise KgalignError("the name of a sheet holds no slash")
        return self.folder / FILES / (f"{source.name}#{source.sheet}" if source.sheet else source.name)


class Drafts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()

    def all(self) -> list[Draft]:
        found = []
        for path in sorted(self._folder.glob(f"*/{DRAFT_FILE}")):
            with suppress(KgalignError):
                found.append(self.read(path.parent.name))
        return found

    def loaded_as(self, source: Source) -> Draft | None:
        """Return the draft that a dataset's present data was loaded from, if it is still here."""
        return next((draft for draft in self.all() if draft.loaded == source), None)

    def delete_outdated(self, present: list[Source]) -> None:
        """Delete each loaded draft whose dataset is dropped, or is among these and holds other data now."""
        by_uid = {source.uid: source for source in present}
        for draft in self.all():
            loaded = draft.loaded
            if loaded and (by_uid.get(loaded.uid, loaded) != loaded or not runs_folder(loaded).exists()):
                draft.delete()

    def read(self, draft_id: str) -> Draft:
        with suppress(OSError, ValidationError):
            if _ID.fullmatch(draft_id):
                draft = Draft.model_validate_json((self._folder / draft_id / DRAFT_FILE).read_bytes())
                return draft.model_copy(update={"folder": self._folder / draft_id})
        raise KgalignError("these files are no longer here, as they were discarded; begin at Start")

    @contextmanager
    def changing(self, draft_id: str | None) -> Iterator[Draft]:
        """Yield a draft, or a new one, and save it afterwards. One that has no sources left is deleted."""
        with self._lock:
            draft = self.read(draft_id) if draft_id else Draft(folder=self._folder / secrets.token_hex(8))
            files.make_private_folder(draft.folder)
            draft.loaded = None
            try:
                yield draft
            finally:
                if draft.sources:
                    draft.save()
                else:
                    draft.delete()


def file_name(given: str) -> str:
    """Return the last part of an upload's name, which then names nothing but a file in the folder that it is put in."""
    name = _UNSAFE.sub("_", re.split(r"[/\\]", given)[-1]).strip(". ")
    if not name or len(name.encode(errors="replace")) > MAX_FILE_NAME_BYTES:
        raise KgalignError(f"choose a file whose name has 1 to {MAX_FILE_NAME_BYTES} letters")
    return name


def save_upload(content: BinaryIO, path: Path) -> None:
    with files.atomically(path, private=True) as draft, draft.open("wb") as file:
        shutil.copyfileobj(content, file)
