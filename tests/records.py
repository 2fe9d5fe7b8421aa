"""Small tables of made-up people and products, as rows, and a quick training on them."""

from dataclasses import replace

import pandas as pd
from helpers import training_graph
from registers import RandomValues

from kgalign.data.changes import Changes
from kgalign.data.dataset import NO_PAIRS, Dataset, no_rows
from kgalign.data.settings import Settings
from kgalign.training import methods

SETTINGS = Settings(text_model="ngrams", dimensions=4, max_epochs=1, device="cpu")


class RandomRecords(RandomValues):
    """A record is a dict of cells. Records of two graphs are the same thing if they have the same `id`."""

    def __init__(self, seed=0):
        super().__init__(seed)
        self.given_names = self.words(60)
        self.towns = self.words(15)

    def person(self, key):
        family, street = self.words(2)
        return {
            "id": key,
            "name": f"{self.rng.choice(self.given_names)} {family}",
            "born": self.day(1940, 2000).isoformat(),
            "street": f"{self.rng.randint(1, 200)} {street} Road",
            "town": self.rng.choice(self.towns),
            "passport": f"K{self.rng.randrange(10**7, 10**8)}",
        }

    def people(self, prefix, count):
        return [self.person(f"{prefix}{number}") for number in range(count)]

    def copies(self, records):
        """Return the records as another register has them: in another order, with some typing errors and gaps."""
        copies = []
        for record in self.rng.sample(records, len(records)):
            kept = {heading: cell for heading, cell in record.items() if self.rng.random() > 0.04}
            copies.append(kept | {"id": record["id"], "name": self.mistyped(record["name"], 0.15)})
        return copies


def dataset_of(**graphs):
    """Return a dataset of each graph's records. All cells but `id` and `name` are attribute values."""
    table = pd.DataFrame([{"graph": graph, "name": ""} | row for graph, rows in graphs.items() for row in rows])
    entities = table[["graph", "id", "name"]].astype("str")
    cells = table.drop(columns=entities.columns).rename_axis("entity").reset_index()
    attributes = cells.melt("entity", var_name="attribute").dropna().astype({"attribute": "str", "value": "str"})
    return Dataset(entities, entities[:0], no_rows(3), attributes.reset_index(drop=True), NO_PAIRS, NO_PAIRS)


def train_on(dataset, seed=0, **changes):
    """Train with no database. The `changes` are fields of the training graph, such as its rules."""
    return methods.train(replace(training_graph(dataset), **changes), None, SETTINGS.model_copy(update={"seed": seed}))


def changes_of(deleted=(), **graphs):
    """Return the update that adds or changes each graph's records, and deletes the `deleted` graphs and ids."""
    gone = pd.DataFrame(deleted, columns=["graph", "id"], dtype="str")
    if not graphs:
        return Changes(deleted=gone)
    listed = dataset_of(**graphs)
    return Changes(listed.entities, listed.attributes, gone)


def confidences(run, graph="a", other_graph="b"):
    """Return the confidence of each candidate between two graphs, by the ids of its ends."""
    ends = run.tensors["entity_links"]
    pairs = zip(run.entities["id"].to_numpy()[ends], run.entities["graph"].to_numpy()[ends], strict=True)
    return {
        tuple(ids if graphs[0] == graph else ids[::-1]): float(confidence)
        for (ids, graphs), confidence in zip(pairs, run.tensors["entity_confidences"], strict=True)
        if set(graphs) == {graph, other_graph}
    }


def links(run, *graphs, threshold=0.5):
    return {pair for pair, confidence in confidences(run, *graphs).items() if confidence >= threshold}


def matches(records):
    return {(record["id"], record["id"]) for record in records}


def learned(run):
    return run.manifest.figures["learned"]


def learned_fields(run):
    """Return what the run has learned about each two fields that correspond, by their headings."""
    return {(own["field"], own["other_field"]): own for own in learned(run)["fields"]}
