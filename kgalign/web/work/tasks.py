"""The calls of the API that take long. Each is plain data, so that another process can make it."""

import shutil
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field, TypeAdapter

import kgalign
from kgalign.api.arguments import DATASET_PREFIX
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.settings import Settings
from kgalign.reviews.wording import counted
from kgalign.store.run import read_manifest
from kgalign.web.work.drafts import Draft

Download = Literal["links", "relation links", "merged", "sheet", "report", "changes", "training data", "lexicon"]
LINK_SUFFIXES = {"tsv": "tsv", "parquet": "parquet", "sssom": "sssom.tsv", "oaei": "rdf", "ttl": "ttl"}
SHEET_FORMATS = ("xlsx", "csv", "tsv")
stages = log.getChild("stages")  # A line of this log says which larger step a task is at.


class Result(NamedTuple):
    message: str
    file: str = ""
    """The name of any file that the task has made in its folder."""


class Train(BaseModel):
    kind: Literal["train"] = "train"
    dataset: str
    settings: Settings
    draft: Draft | None = None
    """This is loaded first, and then notes what it was loaded as."""

    @property
    def title(self) -> str:
        return "Loading and training" if self.draft else "Training"

    def run(self, folder: Path) -> Result:
        if self.draft:
            stages.info("Step 1 of 2: loading the data into Neo4j")
            self._ingest(self.draft)
        stages.info("Step 2 of 2: finding the links" if self.draft else "Finding the links anew, with all decisions")
        trained = kgalign.train(DATASET_PREFIX + self.dataset, self.settings)
        if self.draft:
            self.draft.model_copy(update={"loaded": read_manifest(trained.folder).source}).save()
        return Result("The training is finished.")

    def _ingest(self, draft: Draft) -> None:
        try:
            draft.recode()
            kgalign.ingest(
                name=self.dataset,
                graphs=draft.graphs,
                links=draft.links,
                columns={graph: draft.of(graph).columns for graph in draft.graphs},
                rules=draft.rules,
                replace=draft.replaces,
            )
        except KgalignError as error:
            raise KgalignError(draft.without_paths(error)) from error


class Export(BaseModel):
    kind: Literal["export"] = "export"
    dataset: str
    what: Download
    format: str = ""
    min_confidence: float | None = None
    pair: tuple[str, str] | None = None
    choose: dict[str, str] | None = None

    @property
    def title(self) -> str:
        return f"Making the file: {self.what}"

    def run(self, folder: Path) -> Result:
        stem = folder / self.what.replace(" ", "-")
        if self.what in ("links", "relation links"):
            return self._links(stem)
        if self.what == "sheet":
            return self._sheet(folder)
        if self.what == "report":
            kgalign.report(self.dataset, stem.with_suffix(".html"))
            return Result("The report is ready. It opens in any browser.", f"{stem.name}.html")
        if self.what == "merged":
            kgalign.merge(self.dataset, stem, self.format, choose=self.choose, min_confidence=self.min_confidence)
        elif self.what == "training data":
            kgalign.export(self.dataset, stem)
        elif self.what == "changes":
            kgalign.diff(self.dataset, output=stem / "links.tsv")
        else:
            kgalign.export_lexicon(DATASET_PREFIX + self.dataset, stem / "lexicon.tsv")
        archive = Path(shutil.make_archive(str(stem), "zip", folder, stem.name))
        shutil.rmtree(stem)
        hint = (
            " The merged records are in the files named nodes, and their sources in the others."
            if self.what == "merged"
            else ""
        )
        return Result(f"The files are ready.{hint}", archive.name)

    def _links(self, stem: Path) -> Result:
        path = stem.with_suffix(f".{LINK_SUFFIXES.get(self.format, 'tsv')}")
        count = kgalign.export_links(
            self.dataset,
            path,
            self.format,
            pair=self.pair,
            relations=self.what == "relation links",
            min_confidence=self.min_confidence,
        )
        return Result(f"The file has {counted(count, 'link')}, with the known and the accepted ones.", path.name)

    def _sheet(self, folder: Path) -> Result:
        if self.format not in SHEET_FORMATS:
            raise KgalignError(f"the format of a sheet is one of {', '.join(SHEET_FORMATS)}")
        with kgalign.review(self.dataset) as review:
            count = review.save(folder / f"cases.{self.format}")
        return Result(f"The sheet has {counted(count, 'case')}, and says how to fill it in.", f"cases.{self.format}")


class WriteBack(BaseModel):
    kind: Literal["write back"] = "write back"
    dataset: str
    min_confidence: float | None = None
    own_nodes: bool = False
    title: str = "Writing the scored edges into Neo4j"

    def run(self, folder: Path) -> Result:
        written = kgalign.writeback(self.dataset, min_confidence=self.min_confidence, own_nodes=self.own_nodes)
        links = counted(written.entity_links + written.relation_links, "predicted link")
        return Result(f"Neo4j now has {links} and {counted(written.facts, 'predicted fact')}.")


class Merge(BaseModel):
    kind: Literal["merge"] = "merge"
    dataset: str
    min_confidence: float | None = None
    choose: dict[str, str] | None = None
    prefix: str | None = None
    title: str = "Merging into Neo4j"

    def run(self, folder: Path) -> Result:
        merged = kgalign.merge(
            self.dataset, to_neo4j=True, prefix=self.prefix, choose=self.choose, min_confidence=self.min_confidence
        )
        assert merged.published
        labels = ", ".join(list(merged.published.labels)[:5])
        size = f"{counted(len(merged.graph.nodes), 'node')} and {counted(len(merged.graph.edges), 'edge')}"
        return Result(f"Neo4j now has the merged graph, with {size}. Look for the labels {labels}.")


class Drop(BaseModel):
    kind: Literal["drop"] = "drop"
    dataset: str
    title: str = "Deleting the dataset"

    def run(self, folder: Path) -> Result:
        kgalign.drop(self.dataset)
        return Result("The dataset is deleted.")


Task = Annotated[Train | Export | WriteBack | Merge | Drop, Field(discriminator="kind")]
TASK: TypeAdapter[Task] = TypeAdapter(Task)
