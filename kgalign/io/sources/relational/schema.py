"""Reading each kind of table, once it is known which tables hold entities and what their ids are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from kgalign.data.results import Reading
from kgalign.data.settings import Columns
from kgalign.data.table_shapes import Reference
from kgalign.data.vocabulary import TYPE
from kgalign.io.parts import VALUE_COLUMNS
from kgalign.io.sources import headings
from kgalign.io.sources.name_fields import name_columns
from kgalign.io.sources.records import Roles, record_statements
from kgalign.io.sources.relational import references
from kgalign.io.sources.relational.edges import EntityIds, edge_statements, value_statements
from kgalign.io.sources.relational.id_spaces import EntityTable, IdSpace
from kgalign.io.sources.relational.references import Target
from kgalign.io.sources.relational.remembering import reference_between, reference_to, table_fields, with_shape
from kgalign.io.sources.statements import Statements, text_table
from kgalign.io.sources.tabular.layouts import Edges, Values
from kgalign.io.tables.table import Table, each_value, find_heading, words

MIN_SHARE_WITH_BOTH_ENDS = 0.5  # A table with two foreign keys holds edges if this share of its rows fills both.


@dataclass(frozen=True)
class Schema:
    """A graph's id spaces, and what the user states about its columns."""

    spaces: Sequence[IdSpace]
    options: Columns

    @cached_property
    def _all_ids(self) -> pd.Series:
        return pd.concat([pd.Series(dtype="str"), *(space.ids for space in self.spaces)])

    def targets(self, table: Table, columns: Sequence[str], own: IdSpace | None = None) -> dict[str, Target]:
        """Return the stated foreign keys and those found among `columns`, in the order of the table's columns."""
        stated = references.stated_targets(table, self.spaces, self.options)
        unstated = [column for column in columns if column not in stated]
        found = stated | references.foreign_keys(table, unstated, self.spaces, own)
        return {column: target for column in table.columns if (target := found.get(column))}

    def read_entities(self, member: EntityTable, space: IdSpace) -> Statements:
        records = member.records
        table = records.table
        # The parts of a composite key may well be foreign keys.
        taken = [*records.name, *member.key] if len(member.key) == 1 else records.name
        columns = [] if records.whole_graph else [column for column in table.filled_columns if column not in taken]
        candidates = [column for column in columns if words(column) not in headings.NAMES + headings.TYPES]
        targets = self.targets(table, candidates, space)
        # A guessed name may be in a column that has since proved to be a reference, and is then guessed again.
        has_references = targets or table.chosen(self.options.relations)
        name = records.name if has_references else member.name_columns
        ids = space.prefix + member.ids
        found = self._read_rows(table, ids, Roles(member.key, name, types=table.types), targets)
        found = with_shape(
            found,
            **table_fields(table),
            prefix=space.prefix,
            space=space.name,
            type=space.type,
            has_repeated_ids=not member.ids.is_unique,
        )

        notes = list(records.notes)
        if space.type:
            found.values = pd.concat([found.values, text_table(VALUE_COLUMNS, ids, TYPE, space.type)])
            notes.append(f"of the type {space.type}")
        if space.prefix:
            notes.append(f"ids begin with {space.prefix}")
        if repeated_ids := member.ids[member.ids.duplicated()].nunique():
            notes.append(f"ids with several rows: {repeated_ids:,}")
        unplaced = [column for column in columns if headings.is_id_heading(column) and column not in targets]
        if unplaced and len(self.spaces) > 1:
            notes.append(f"no table found for {', '.join(unplaced)}")
        return _with_notes(found, notes)

    def read_dependent(self, table: Table) -> Statements:
        """Read a table with two foreign keys as edges, and one with one as more about the entities it points to."""
        targets = self.targets(table, table.filled_columns)
        ends = list(targets)[:2]
        for column in ends:
            keys = targets[column].references_in(table.cells[column]).reindex(table.cells.index, fill_value="")
            table = table.with_cells(table.cells.assign(**{column: keys}))
        has_ends = (table.cells[ends] != "").all(axis=1)
        has_a_row_per_entity = len(targets) > 2 and table.is_unique(ends[0])
        if len(ends) == 2 and has_ends.mean() >= MIN_SHARE_WITH_BOTH_ENDS and not has_a_row_per_entity:
            return self._read_join_table(table, targets, has_ends)
        return self._read_details(table, targets)

    def read_edges(self, edges: Edges) -> Statements:
        targets = references.stated_targets(edges.table, self.spaces, self.options)
        for space in self.spaces:
            if edges.nodes and any(member.records.table is edges.nodes.table for member in space.members):
                targets |= dict.fromkeys([edges.start, edges.end], Target(space))
        noted: dict[str, Reference] = {}
        found = edge_statements(edges, self._entity_ids(edges.table, targets, noted), self._all_ids)
        return with_shape(found, references=noted)

    def read_values(self, values: Values) -> Statements:
        targets = references.stated_targets(values.table, self.spaces, self.options)
        noted: dict[str, Reference] = {}
        found = value_statements(values, self._entity_ids(values.table, targets, noted))
        return with_shape(found, references=noted)

    def _read_join_table(self, table: Table, targets: dict[str, Target], has_ends: pd.Series) -> Statements:
        start, end, *_ = targets
        notes = [f"joins {targets[start]} to {targets[end]}"]
        if not has_ends.all():
            notes.append(f"rows left out for lack of an end: {(~has_ends).sum():,}")
        relation = find_heading(headings.SURE_RELATIONS, table.filled_columns)
        edges = Edges(table.with_cells(table.cells[has_ends]), start, end, relation, table.name, notes=tuple(notes))
        found = edge_statements(edges, self._entity_ids(table, targets, {}), self._all_ids)
        return with_shape(found, references={column: reference_to(targets[column]) for column in (start, end)})

    def _read_details(self, table: Table, targets: dict[str, Target]) -> Statements:
        """Read each row as values of the entity that its first foreign key points to."""
        owner_column, *other_columns = targets
        owner = targets[owner_column]
        other_targets = {column: targets[column] for column in other_columns}
        ids = owner.ids(table.single(owner_column))
        row_id = find_heading(headings.IDS, table.columns)
        details = table.with_cells(table.cells.drop(columns=[owner_column, row_id] if row_id else owner_column))
        # Its names are further ones, and its types those of its rows, such as phones, and not those of the entities.
        name = name_columns(details, [column for column in details.filled_columns if column not in targets])
        renamed = {name[0]: "alias"} if len(name) == 1 and "alias" not in details.columns else {}
        for column in details.columns:
            if words(column) in headings.TYPES and column not in targets:
                renamed[column] = f"{table.name} {column}"
        details = details.with_cells(details.cells.rename(columns=renamed))
        found = self._read_rows(details, ids, Roles(types=table.types), other_targets)
        found = with_shape(
            found,
            **table_fields(table),
            kind="details",
            key=(owner_column,),
            space=owner.space.name,
            references=found.shapes[0].references | {owner_column: reference_to(owner)},
            renamed=renamed | ({row_id: ""} if row_id else {}),
        )
        notes = [f"of {owner}, by {owner_column}"]
        notes += [f"{column} points into {target}" for column, target in other_targets.items()]
        return replace(found, readings=[Reading(table.path.name, "values", tuple(notes))])

    def _read_rows(self, table: Table, ids: pd.Series, roles: Roles, targets: Mapping[str, Target]) -> Statements:
        """Return what a table's rows say of the entities with these `ids`."""
        objects = {}
        noted = {column: reference_to(target) for column, target in targets.items()}
        notes = []
        for column, target in targets.items():
            keys = target.references_in(each_value(table.cells[column]))
            objects[column] = target.ids(keys)
            note = f"{column} points into {target}"
            if dangling := keys[~target.has(keys)].nunique():
                note += f" ({dangling:,} of its ids have no row)"
            notes.append(note)
        for column in table.chosen(self.options.relations):
            if column not in objects:
                objects[column] = self._entity_ids(table, {}, noted)(column, each_value(table.cells[column]))
                notes.append(f"{column} points to entities")
        values = table.values([column for column in table.columns if column not in objects])
        facts = [ends.to_frame("value").assign(attribute=column) for column, ends in objects.items()]
        cells = pd.concat([values, *facts])
        cells = cells.assign(id=ids[cells.index].array)
        found = record_statements(table.path, cells, ids, replace(roles, relations=list(objects)))
        # Two columns may both be headed `alias`, but not both `name`.
        for column in found.names["attribute"].head(1):
            if not headings.is_other_name(column):
                table.refuse_repeated(column)
        return _with_notes(with_shape(found, references=noted), notes)

    def _entity_ids(self, table: Table, targets: Mapping[str, Target | None], noted: dict[str, Reference]) -> EntityIds:
        """Return a function that finds the entities' ids, and enters in `noted` how it found those of each column."""

        def entity_ids(column: str, values: pd.Series) -> pd.Series:
            if target := targets.get(column):
                noted[column] = reference_to(target, is_foreign_key=False)
                return target.ids(values)
            ids = references.end_ids(table.path, column, values, self.spaces)
            if len(values) and column not in noted:
                noted[column] = reference_between(values, ids, self.spaces)
            return ids

        return entity_ids


def _with_notes(found: Statements, notes: Sequence[str]) -> Statements:
    (reading,) = found.readings
    return replace(found, readings=[reading._replace(notes=(*reading.notes, *notes))])
