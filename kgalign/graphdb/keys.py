"""The boundary between Neo4j's keys and the rows of a run.

Nothing outside the database holds a key. Entities and relations cross the boundary by graph and id, and only here, so
a run stays valid whatever keys the nodes have.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from kgalign.data.dataset import Details, HeldOut, Rows, rows_by_id
from kgalign.data.errors import KgalignError
from kgalign.graphdb import reading
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header, require_unchanged

MAX_GUESSED = 16  # Guessing the keys of more entities than this takes longer than searching for them.


class KeyMap:
    """Reads a dataset in the rows of the given tables of entities and relations, and gives those rows' keys."""

    def __init__(self, database: Database, header: Header, entities: pd.DataFrame, relations: pd.DataFrame) -> None:
        self._database = database
        self._header = header
        self._entities = entities
        self._relations = relations

    @cached_property
    def stored_entities(self) -> pd.DataFrame:
        """The entities as Neo4j holds them, with their keys."""
        return reading.entities(self._database, self._header)

    @cached_property
    def _stored_relations(self) -> pd.DataFrame:
        return reading.relations(self._database, self._header)

    @cached_property
    def entity_keys(self) -> Rows:
        """The key of each row of the entities."""
        return self._keys(self.stored_entities, self._entities)

    @cached_property
    def relation_keys(self) -> Rows:
        """The key of each row of the relations."""
        return self._keys(self._stored_relations, self._relations)

    def relation_names(self) -> pd.Series:
        """Return each relation's name. Users see those of a benchmark too, which its runs do not hold."""
        names = self._stored_relations.set_index("key")["name"]
        return names.loc[self.relation_keys].set_axis(self._relations.index)

    def attributes(self, rows: Rows | None = None) -> pd.DataFrame:
        """Return `entity`, `attribute` and `value` for the entities in these rows, or for all."""
        if rows is None:
            values = reading.attributes(self._database, self._header)
            return values.assign(entity=reading.rows_by_key(self.entity_keys)[values["entity"]])
        rows = np.unique(rows)
        keys = self._keys_of_some(rows)
        values = reading.attributes(self._database, self._header, keys)
        return values.assign(entity=rows[pd.Index(keys).get_indexer(values["entity"])])

    def details(self) -> Details:
        by_key = reading.details(self._database, self._header)
        properties = by_key.fact_properties
        entity_rows = reading.rows_by_key(self.entity_keys)
        by_row = properties.assign(
            subject=entity_rows[properties["subject"]],
            relation=reading.rows_by_key(self.relation_keys)[properties["relation"]],
            object=entity_rows[properties["object"]],
        )
        return Details(by_row, by_key.value_types)

    def held_out(self) -> HeldOut:
        by_key = reading.held_out(self._database, self._header)
        return by_key.renumbered(reading.rows_by_key(self.entity_keys), reading.rows_by_key(self.relation_keys))

    def written_confidences(self, run_id: str, s: int, r: int, o: int) -> list[float | None]:
        """Return a list of the fact's confidence if it was written back from this run, and else an empty one."""
        subject_key, object_key = self._keys_of_some(np.array([s, o])).tolist()
        fact = {"subject": subject_key, "relation": int(self.relation_keys[r]), "object": object_key}
        records = self._database.read("read/predicted_fact", dataset=self._header.name, run=run_id, **fact)
        return [record["confidence"] for record in records]

    def _keys_of_some(self, rows: Rows) -> Rows:
        """Return the keys of these entities without reading all the others.

        Ids have no index, as Neo4j would refuse the long ones. But an ingest numbers the entities in the order of graph
        and id, so the nodes with those numbers are tried before all are searched. After an update they may be others.
        """
        wanted = self._entities.take(rows)
        if len(rows) <= MAX_GUESSED:
            guessed = self._find("read/entities_by_key", keys=[self._sorted_position(row) for row in rows])
            if (rows_by_id(guessed, wanted) >= 0).all():
                return self._keys(guessed, wanted)
        return self._keys(self._find("read/entities_by_id", ids=wanted["id"].tolist()), wanted)

    def _sorted_position(self, row: int) -> int:
        graphs = self._entities["graph"]
        ids = self._entities["id"]
        is_earlier = (graphs < graphs.iat[row]) | ((graphs == graphs.iat[row]) & (ids < ids.iat[row]))
        return int(is_earlier.sum())

    def _find(self, statement: str, **parameters: object) -> pd.DataFrame:
        records = self._database.read(statement, dataset=self._header.name, **parameters)
        require_unchanged(self._database, self._header)
        return reading.table_of(records, {"key": "int64", "graph": "str", "id": "str"})

    def _keys(self, nodes: pd.DataFrame, wanted: pd.DataFrame) -> Rows:
        positions = rows_by_id(nodes, wanted)
        if len(positions) != len(wanted) or (positions < 0).any():
            raise KgalignError(f"nodes of {self._header.name!r} were changed by hand; drop it and ingest it again")
        return np.asarray(nodes["key"].to_numpy()[positions])
