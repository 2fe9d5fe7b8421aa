"""A part of some sources and the changes from the rest make the same dataset as an ingest of them all."""

import os
import random

import pytest
from helpers import write_files
from update_sources import applied, by_ids, changes_for, dataset_from

from kgalign.graphdb.ingest import store_dataset

FIRST = ["Ada", "Alan", "Grace", "Edsger", "Barbara", "Kurt", "Emmy", "Zoë"]
LAST = ["Byron", "Turing", "Hopper", "Noether", "Gödel", "Liskov", "Knuth"]
ROWS = 24
PREFIXES = "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
SYNONYM = "<http://www.w3.org/2004/02/skos/core#altLabel>"


def random_sources(draw):
    """Return the header and the entries of each file. An entry has all of a file's lines about one thing."""

    def maybe(text):
        return text if draw.random() < 0.7 else draw.choice(["", "", "NULL"])

    def person():
        return f"{draw.choice(FIRST)} {draw.choice(LAST)}"

    def number():
        return draw.randint(1, ROWS)

    def entries(make):
        return [make(n) for n in range(1, ROWS + 1)]

    def resource(n):
        names = f'rdfs:label "{person()}"@en' + draw.choice(["", f', "{person()}"@de', f'; {SYNONYM} "{person()}"'])
        return f":e{n} a :{draw.choice(['Person', 'Robot'])}; {names}; :age {number()}; :knows :e{number()} ."

    def book(n):
        return f"b{n},Book {n},{maybe(f'{person()};{person()}')},{maybe('Novel')},{maybe(str(number() / 4))}"

    def employee(n):
        return f"{n},{maybe(draw.choice(FIRST))},{draw.choice(LAST)},{maybe(number())},{maybe(n % ROWS + 1)}"

    def triples(n):
        return f"q{n}\tname\t{person()}\nq{n}\tborn\t19{n + 10}\nq{n}\tknows\tq{draw.randint(1, n)}"

    return {
        "plain/shop.csv": ("isbn,title,aliases,type,price", entries(book)),
        "related/people.csv": ("id,first_name,last_name,company_id,manager_id", entries(employee)),
        "related/companies.csv": ("id,name,city", entries(lambda n: f"{n},Firm {n},{maybe('Oslo')}")),
        "related/phones.csv": ("person_id,type,phone", entries(lambda n: f"{n},home,555 {n}\n{n},work,556 {n}")),
        "related/shares.csv": ("person_id,company_id,percent", entries(lambda n: f"{n},{number()},{number()}")),
        "edges/roads.csv": ("source,target,km", entries(lambda n: f"{FIRST[n % 8]},{LAST[n % 7]},{number()}")),
        "triples/known.tsv": (None, entries(triples)),
        "rdf/people.ttl": (PREFIXES, entries(resource)),
        "twin/people.ttl": (PREFIXES, entries(lambda n: f':e{n + ROWS // 2} rdfs:label "{person()}" .')),
    }


def written(folder, sources, chosen):
    """Write the chosen entries of each file, and return the folder of each graph."""
    files = {}
    for file, (header, entries) in sources.items():
        lines = [header, *(entries[n] for n in chosen[file])]
        files[file] = "".join(f"{line}\n" for line in lines if line)
    write_files(folder, files)
    return {file.split("/")[0]: folder / file.split("/")[0] for file in files}


@pytest.mark.parametrize("seed", range(int(os.environ.get("KGALIGN_TEST_SEEDS", "1"))))
def test_an_ingest_of_a_part_and_the_changes_equal_an_ingest_of_all(seed, tmp_path, name, database):
    draw = random.Random(seed)
    sources = random_sources(draw)
    rest = {file: draw.sample(range(ROWS), draw.choice([1, 1, 5])) for file in sources}
    rest["triples/known.tsv"] = range(ROWS - draw.choice([1, 5]), ROWS)
    part = written(tmp_path / "part", sources, {file: set(range(ROWS)) - set(rest[file]) for file in sources})
    stored = dataset_from(part)
    store_dataset(database, name, stored, replace=False)

    # Rows that are stored already change nothing.
    late = written(
        tmp_path / "late", sources, {file: {*rest[file], *([0] if len(rest[file]) > 1 else [])} for file in sources}
    )
    whole = written(tmp_path / "all", sources, dict.fromkeys(sources, range(ROWS)))
    assert applied(stored, changes_for(database, name, graphs=late)) == by_ids(dataset_from(whole))

    # These sources give the same ids other values, and lack some of them. Known links are never taken back.
    others = written(tmp_path / "other", random_sources(draw), dict.fromkeys(sources, range(ROWS - 3)))
    found = applied(stored, changes_for(database, name, graphs=others, complete=list(others)))
    assert found | {"links": None} == by_ids(dataset_from(others)) | {"links": None}
