import random

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL_MODEL, training_graph, write_files
from registers import RandomValues, catalogues, people, read_graphs
from worlds import train

from kgalign.data.settings import Settings
from kgalign.match.census import Census
from kgalign.match.values.own_values import OwnValues
from kgalign.match.values.similarity import DistinctValues
from kgalign.results.answers import answer
from kgalign.results.links import predicted_links
from kgalign.reviews.link_table import link_rows, named_links
from kgalign.text.literals import read_column

SETTINGS = Settings(text_model=SMALL_MODEL, dimensions=8, max_epochs=2, device="cpu")


def aligned(*paths):
    run = train(training_graph(read_graphs(*paths)), SETTINGS)
    links = named_links(
        run.entities, link_rows(run.entities, predicted_links(run)["entity"].assign(evidence="")), ["a", "b"]
    )
    return run, set(zip(links["id"], links["other_id"], strict=True))


def f1(found, same):
    return 2 * len(found & same) / (len(found) + len(same))


@pytest.mark.parametrize(
    ("column", "text"),
    [
        *(([date], "19690504") for date in ("1969-05-04T10:00:00Z", "May 4th, 1969", "4 mai 1969", "1969年5月4日")),
        (["04.05.1969", "31.12.1970"], "19690504"),
        (["5/4/1969", "12/31/1970"], "19690504"),
        (["1.234,50", "7,1"], "1234.5"),
        (["1,234", "7.1"], "1234"),
        (["1,234", "7,1"], "1.234"),
        (["12345678901234567890.0"], "12345678901234567890"),
        (["N/A"], ""),
        (["12 Rue Haute 1969"], "12 rue haute 1969"),
    ],
)
def test_a_value_is_read_as_its_column_spells_it(column, text):
    assert read_column(column)[0][0].text == text


@pytest.mark.parametrize(
    "closer_and_closer",
    [
        ["1999-12-31", "1989-12-31", "2000-01-01", "31 December 1999"],
        ["1000", "9000", "999.9", "1e3"],
        ["212/484-5113", "310-999-0021", "212 484 5131", "2124845113"],
    ],
)
def test_dates_and_numbers_are_compared_as_such(closer_and_closer):
    texts, *read = map(np.array, zip(*(read_column([cell])[0][0] for cell in closer_and_closer), strict=True))
    words = np.strings.replace(texts, " ", "").astype(object)
    own = OwnValues(np.arange(4), np.arange(4), texts, words, texts, *read)
    values = DistinctValues(own, 100, SETTINGS.matching.values, Census())
    far, near, same = values.similarity(values.numbering[:1].repeat(3), values.numbering[1:])
    assert far + 0.05 < near < same == 1


@pytest.mark.parametrize("names", [True, False])
def test_tables_with_no_relations_align_by_their_values(tmp_path, names):
    *paths, same = people(tmp_path, names=names)
    assert f1(aligned(*paths)[1], same) > 0.95


def test_ids_and_the_order_of_rows_change_nothing(tmp_path):
    a, b, _ = people(tmp_path, names=False, noise=0.6)
    _, found = aligned(a, b)
    header, *rows = a.read_text("utf-8").splitlines()
    a.write_text("\n".join([header, *(f"9{row}" for row in random.Random(0).sample(rows, len(rows)))]), "utf-8")
    assert aligned(a, b)[1] == {(f"9{x}", y) for x, y in found}


def test_unrelated_tables_that_are_numbered_alike_get_no_links(tmp_path):
    assert aligned(*people(tmp_path, shared=0, names=False)[:2])[1] == set()


@pytest.mark.parametrize(
    "shape", [{}, {"flat": True}, {"blank": False}, {"blank": False, "typed": False, "flat": True}]
)
def test_works_are_known_by_values_that_lie_several_nodes_away(tmp_path, shape):
    a, b, same, works = catalogues(tmp_path, size=80, shared=60, **shape)
    run, found = aligned(a, b)
    assert f1({pair for pair in found if pair[0] in works}, same) > 0.95
    row = run.entities["id"].isin(works).idxmax()
    query = pd.DataFrame({"task": ["entity"], "graph": "a", "id": "", "argument": "b", "row": row})
    offered = [*answer(run, query, 10**4)["candidate"], *(end for pair in found for end in pair)]
    assert not any(key.startswith("_:") for key in offered)


def turtle(folder, **graphs):
    head = "@prefix s: <http://www.w3.org/2004/02/skos/core#> ."
    write_files(
        folder, {f"{g}.ttl": f"{head} @prefix : <http://{g}.example/> . {' '.join(own)}" for g, own in graphs.items()}
    )
    _, found = aligned(folder / "a.ttl", folder / "b.ttl")
    return [x.rpartition("/")[2] == y.rpartition("/")[2] for x, y in found]


def test_a_further_name_counts(tmp_path):
    words = np.reshape(RandomValues(0).words(160), (40, 4))
    a = [f':{n} s:prefLabel "{w} {x}"; s:altLabel "{y} {z}" .' for n, (w, x, y, z) in enumerate(words)]
    right = turtle(tmp_path, a=a, b=[f':{n} s:prefLabel "{y} {z}" .' for n, (*_, y, z) in enumerate(words)])
    assert len(right) == sum(right) > 36


def test_types_tell_namesakes_apart(tmp_path):
    """Each of the first twenty names is a film's and a book's."""
    words = [" ".join(pair) for pair in np.reshape(RandomValues(0).words(120), (60, 2))]
    things = [(n % 2, words[n // 2 if n < 40 else n - 20]) for n in range(80)]
    graphs = {
        graph: [f':{n} a :{types[kind]}; s:prefLabel "{name}" .' for n, (kind, name) in enumerate(things)]
        for graph, types in (("a", ("Film", "Book")), ("b", ("Pelicula", "Libro")))
    }
    right = turtle(tmp_path, **graphs)
    assert len(right) == sum(right) > 72
