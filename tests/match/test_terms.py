import numpy as np
import pytest
import torch
from helpers import SMALL_MODEL, training_graph, write_files
from ontologies import HUMAN, LINKS, MOUSE, PREFIXES, A, B
from registers import read_graphs

import kgalign
from kgalign.data.settings import Settings
from kgalign.match.adjacency import Adjacency
from kgalign.match.entities import Entities
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.features.hierarchy import Hierarchy
from kgalign.match.features.pooled_names import PooledNames
from kgalign.match.features.wording import Wording
from kgalign.match.matcher import Matcher
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.saved import RunMatcher
from kgalign.match.supervision import unrepresentative_terms
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.run import load_run
from kgalign.training import methods

JOBS = "id,name,synonyms\n1,cook,chef; kitchen worker\n2,driver,chauffeur; motorist\n3,nurse,carer; medic\n"


def entities_of(folder, files, text_model="ngrams"):
    write_files(folder, files)
    graph = training_graph(read_graphs(*(folder / name for name in files)))
    return Entities(graph, Adjacency.of(graph), Settings(text_model=text_model), torch.device("cpu"))


def features(entities, kind, pairs):
    rows = {key: row for row, key in enumerate(entities.graph.entities["id"])}
    x, y = np.array([[rows[key] for key in pair] for pair in pairs]).T
    known = entities.resolver.known_links
    context = Context(entities.adjacency, entities.resolver, known, known)
    return EvidenceCollection(entities).require(kind).compute(Pairs(x, y, entities.graphs), context)


def test_ontologies_are_aligned_level_by_level_and_exported_as_equivalent_classes(tmp_path, name, named):
    write_files(tmp_path, {"a.ttl": MOUSE, "b.ttl": HUMAN})
    kgalign.ingest(graphs={graph: tmp_path / f"{graph}.ttl" for graph in "ab"}, name=name)
    kgalign.train(name, Settings(text_model="ngrams", dimensions=16))
    for kind in ("ttl", "sssom"):
        assert kgalign.export_links(name, tmp_path / f"links.{kind}", kind) == len(LINKS)
        text = (tmp_path / f"links.{kind}").read_text()
        assert (text.count("owl:equivalentClass"), text.count("owl:sameAs")) == (1, 1)
    graphs = tmp_path / "a.ttl", tmp_path / "b.ttl"
    dataset = read_graphs(*graphs, links=tmp_path / "links.ttl", min_confidence=0.5)
    assert set(map(tuple, dataset.entities["id"].to_numpy()[dataset.links])) == LINKS


def test_a_class_is_compared_with_a_row_and_a_concept_but_not_with_an_instance(tmp_path):
    others = {
        "b.csv": "id,name\nrow,whisker\n",
        "b.ttl": f'{PREFIXES} b:1 a skos:Concept; skos:prefLabel "whisker" .',
        "c.ttl": f'{PREFIXES} b:1 a b:Hair; rdfs:label "whisker" .',
        "c.csv": "id,name\nhttp://b.example/1,whisker\n",
    }
    found = []
    for file, content in others.items():
        entities = entities_of(tmp_path, {"a.ttl": f"{PREFIXES} a:Whisker a owl:Class .", file: content})
        found.append(len(Matcher.fit(entities, entities.adjacency, Checkpoint()).result.matches.x))
    assert found == [1, 1, 0, 1]


def test_synonyms_show_which_words_stand_for_each_other_and_siblings_which_do_not(tmp_path):
    human = f"{HUMAN} b:LeftEar rdfs:subClassOf b:Organ . b:RightEar rdfs:subClassOf b:Organ ."
    entities = entities_of(tmp_path, {"a.ttl": MOUSE, "b.ttl": human})
    pairs = [(f"{A}c3", f"{B}RenalVein"), (f"{A}c7", f"{B}RightLung"), (f"{A}c5", f"{B}Capsule_of_the_Kidney")]
    found = features(entities, Wording, pairs)
    assert np.allclose(found["synonymous word"], [2 / 3, 0, 0])
    assert np.allclose(found["contrasting word"], [0, 1 / 2, 0])
    assert found["same label"].tolist() == [0, 0, 1]


def test_linked_ancestors_and_instances_count_for_two_classes(tmp_path):
    entities = entities_of(tmp_path, {"a.ttl": MOUSE, "b.ttl": HUMAN})
    pairs = [(f"{A}c1", f"{B}Kidney"), (f"{A}c3", f"{B}Thumb"), (f"{A}c0", f"{B}Thumb")]
    found = features(entities, Hierarchy, pairs)
    assert np.allclose(found["ancestors"], [1, 1, 0])
    assert np.allclose(found["descendants"], [1, 0, 0])


def test_a_shared_schema_does_not_fit_the_check_for_lookalikes():
    is_shared = np.array([True, False, False, False, False])
    assert unrepresentative_terms(np.arange(5) < 2, is_shared).tolist() == [True, True, False, False, False]
    assert unrepresentative_terms(np.arange(5) < 4, is_shared).tolist() == is_shared.tolist()


def test_all_names_together_count_only_across_languages(tmp_path):
    margins = []
    for names in (["chef", "driver", "carer"], ["Chefkoch", "Fahrer", "Pfleger"]):
        ours = "id,name\n" + "".join(f"t{n},{own}\n" for n, own in enumerate(names))
        entities = entities_of(tmp_path, {"a.csv": ours, "b.csv": JOBS}, SMALL_MODEL)
        margins.append(features(entities, PooledNames, [("t0", "1")])["pooled margin"][0])
    assert margins[0] == 0 < margins[1]


@pytest.mark.parametrize(
    ("files", "model", "kinds"),
    [
        ({"a.ttl": MOUSE, "b.ttl": HUMAN}, "ngrams", {"Hierarchy", "Wording"}),
        ({"a.csv": "id,name\nt1,Chefkoch\nt2,Fahrer\n", "b.csv": JOBS}, SMALL_MODEL, {"PooledNames"}),
    ],
    ids=["ontologies", "synonyms"],
)
def test_a_saved_run_gives_the_scores_that_training_did(tmp_path, files, model, kinds):
    settings = Settings(text_model=model, dimensions=4, max_epochs=1, device="cpu", without=("reranker",))
    methods.train(entities_of(tmp_path, files).graph, None, settings).save(tmp_path / "run")
    matcher = RunMatcher(load_run(tmp_path / "run", with_matcher=True))
    assert kinds <= set(matcher.saved.matcher.evidence)
    assert matcher.rescore() == pytest.approx(matcher.saved.matches.logits, abs=1e-4)
