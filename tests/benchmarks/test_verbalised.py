"""The generated corpus states the facts that it takes, and gives no answer away."""

from dataclasses import replace
from itertools import product
from random import Random

import numpy as np
import pandas as pd
from worlds import world

from benchmarks.verbalised.dictionary import Dictionary
from benchmarks.verbalised.generating import generate
from benchmarks.verbalised.measuring import translation_figures
from kgalign.io.corpora.grounding import Grounder

STEMS = ["".join(letters) for letters in product("abcdef", repeat=2)]
TRANSLATIONS = [(f"x{stem}", f"y{stem}") for stem in STEMS]
REAL = [["le chat dort ."], ["the cat sleeps ."]]


def graphs():
    data = world(60, held=1).dataset
    sides = {"g0": "left", "g1": "right"}
    entities = data.entities.replace({"graph": sides}).assign(name="Thing " + data.entities["id"])
    links = np.array([[0, 6], [1, 7]])
    return replace(data, entities=entities, relations=data.relations.replace({"graph": sides}), relation_links=links)


def generated(data, seed=0):
    rng = Random(seed)
    return generate(data, REAL, Dictionary.split(TRANSLATIONS, rng), rng)


def test_each_fact_stays_in_its_graph_or_becomes_a_sentence_in_words_of_that_side():
    data = graphs()
    made = generated(data)
    kept = set(map(tuple, made.dataset.facts.tolist()))
    vocabularies = []
    for side, lines, real in zip(("left", "right"), made.sentences, REAL, strict=True):
        own = data.entities[data.entities["graph"] == side]
        facts = [fact for fact in map(tuple, data.facts.tolist()) if fact[0] in own.index]
        moved = set(facts) - kept
        sentences = [set(Grounder(own).tokens(line)) for line in lines]
        assert len(moved) == len(facts) // 2 == len(lines) - 1
        assert real[0] in lines
        assert all(any({s, o} <= tokens for tokens in sentences) for s, _, o in moved)
        vocabularies.append({token for tokens in sentences for token in tokens if isinstance(token, str)})
    assert vocabularies[0].isdisjoint(vocabularies[1])
    assert {(f"x{word[1:]}") for word in vocabularies[1] if word[0] == "y"} & vocabularies[0]


def test_the_corpus_depends_on_the_seed_and_not_on_the_links_between_entities():
    data = graphs()
    unlinked = replace(data, links=data.links[:0], held_out=replace(data.held_out, links=data.held_out.links[:0]))
    assert generated(data).sentences == generated(unlinked).sentences
    assert generated(data).sentences != generated(data, seed=1).sentences


def test_no_withheld_word_is_in_the_seed_lexicon_and_none_is_spelt_as_its_translation():
    synonyms = [(left, f"z{left}") for left, _ in TRANSLATIONS]
    split = Dictionary.split([*TRANSLATIONS, *synonyms, ("taxi", "taxi")], Random(0))
    assert sorted(split.seed + split.withheld) == sorted(TRANSLATIONS + synonyms)
    assert min(len(split.seed), len(split.withheld)) > 20
    assert set(np.ravel(split.seed)).isdisjoint(np.ravel(split.withheld))


def test_only_the_translations_of_withheld_words_are_judged():
    induced = pd.DataFrame({"word": ["chat", "chien", "vache"], "translation": ["cat", "cow", "dog"]})
    answers = [("chat", "cat"), ("chat", "tomcat"), ("chien", "dog"), ("oie", "goose")]
    assert translation_figures(induced, answers) == {"translated": 2, "right": 1}
