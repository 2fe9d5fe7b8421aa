"""Finding the names of a table whose headings gave none away, by their similarity to another graph's names."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.arrays import even_sample
from kgalign.data.dataset import TrainingGraph
from kgalign.data.parameters.matching import NameParameters
from kgalign.data.vocabulary import TYPE
from kgalign.text.ngrams import Tokens, Vocabulary
from kgalign.text.words import split_words

SAMPLE_SIZE = 2000
LENGTH_EXPONENT = 0.25  # With this, a description of 16 times a name's length is half as similar.


def find_name_columns(graph: TrainingGraph, parameters: NameParameters) -> dict[str, str]:
    """Return, for each graph with neither names nor facts, the attribute that reads like the others' names, if any."""
    entities, attributes = graph.entities, graph.attributes
    is_named = entities["name"] != ""
    graphs = entities["graph"]
    tables = set(graphs) - set(graphs[is_named]) - set(graphs.take(graph.facts[:, 0]))
    ruled = {(column.graph, column.heading) for rule in graph.rules for column in rule.columns}
    found = {}
    for name in sorted(tables) if is_named.any() else ():
        own = attributes[(graphs.take(attributes["entity"]) == name).to_numpy() & (attributes["attribute"] != TYPE)]
        min_distinct = parameters.min_distinct_share * (graphs == name).sum()
        columns = {
            attribute: values
            for attribute, values in own.groupby("attribute")["value"]
            if values.nunique() >= min_distinct and (name, attribute) not in ruled
        }
        similarities = _similarities(entities["name"][is_named], list(columns.values()))
        if similarities.max(initial=0) >= parameters.min_column_similarity:
            found[name] = list(columns)[similarities.argmax()]
    return found


def with_name_columns(graph: TrainingGraph, columns: dict[str, str]) -> TrainingGraph:
    """Return the graph with the attribute that `columns` gives for a graph turned into its names."""
    if not columns:
        return graph
    attributes = graph.attributes
    wanted = graph.entities["graph"].take(attributes["entity"]).map(columns).to_numpy()
    is_name = attributes["attribute"].to_numpy() == wanted
    names = attributes[is_name].groupby("entity")["value"].agg(" ".join)
    entities = graph.entities.assign(name=names.reindex(graph.entities.index).fillna(graph.entities["name"]))
    return replace(graph, entities=entities, attributes=attributes[~is_name])


def _similarities(names: pd.Series, columns: list[pd.Series]) -> np.ndarray:
    """Return the cosine of each column's vocabulary with that of the names, lowered where its texts are longer."""
    samples = [own.iloc[even_sample(len(own), SAMPLE_SIZE)].tolist() for own in (names, *columns)]
    tokens = Tokens.of(split_words(text) for sample in samples for text in sample)
    vectors = Vocabulary.fit(tokens).vectors(tokens)
    rows = np.split(np.arange(vectors.shape[0]), np.cumsum(list(map(len, samples)))[:-1])
    profiles = np.sqrt([vectors[own].sum(axis=0) for own in rows])
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True).clip(1e-9)
    lengths = np.array([vectors[own].nnz / len(own) for own in rows]).clip(1)
    return np.asarray(profiles[1:] @ profiles[0] * np.minimum(lengths[0] / lengths[1:], 1) ** LENGTH_EXPONENT)
