"""Users' kinds of data, made up: two registers of people, and two library catalogues. Each comes with its answers."""

import csv
import datetime
import random
import uuid

from worlds import SYLLABLES

from kgalign.data.settings import Columns
from kgalign.io.assemble import assemble
from kgalign.io.sources.graphs import Sources, read_sources


def read_graphs(*paths, links=None, encoding="utf-8", skip=False, min_confidence=None, **columns):
    """Read the sources as the graphs a, b and c. A list is several sources of one graph."""
    listed = (own if isinstance(own, list) else [own] for own in paths)
    graphs = {name: Sources(own, None, Columns(**columns)) for name, own in zip("abc", listed, strict=False)}
    return assemble(read_sources(graphs, {("a", "b"): links} if links else {}, encoding, skip, min_confidence))


class RandomValues:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def words(self, count):
        return ["".join(self.rng.choices(SYLLABLES, k=self.rng.randint(2, 4))).title() for _ in range(count)]

    def popular(self, items):
        return self.rng.choices(items, [1 / (n + 3) for n in range(len(items))])[0]

    def mistyped(self, text, probability):
        at = self.rng.randrange(len(text))
        return text[:at] + self.rng.choice("aeiou") + text[at + 1 :] if self.rng.random() < probability else text

    def day(self, first, last):
        return datetime.date(first, 1, 1) + datetime.timedelta(self.rng.randrange(365 * (last - first)))

    def two_samples(self, size, shared):
        """Return two shuffled samples of `size` numbers that have `shared` in common."""
        return self.rng.sample(range(size), size), self.rng.sample(range(size - shared, 2 * size - shared), size)


def people(folder, size=200, shared=140, names=True, noise=0.2, seed=0):
    """Write two tables that are both numbered from 1, and that spell their headers, dates and numbers differently."""
    made = RandomValues(seed)
    rng = made.rng
    given = made.words(25)
    family = made.words(size // 3)
    towns = made.words(20)
    things = [
        (made.popular(given), made.popular(family), made.day(1940, 2000), made.popular(towns), rng.uniform(1e3, 9e4))
        for _ in range(2 * size)
    ]
    samples = made.two_samples(size, shared)
    for graph, sample in zip("ab", samples, strict=True):
        english = graph == "a"
        rows = [["id", "row_no", "name" if names else "who", "born", "town", "income"]]
        rows = rows if english else [["ID", "ligne", "Nom" if names else "qui", "naissance", "ville", "revenu"]]
        for number, (first, last, born, town, income) in enumerate((things[n] for n in sample), 1):
            name = made.mistyped(f"{first} {last}" if english else f"{last.upper()}, {first}", noise)
            cells = [born.isoformat(), town, f"{income:,.2f}"]
            cells = cells if english else [f"{born:%d/%m/%Y}", town, f"{income:.1f}".replace(".", ",")]
            rows.append([number, number, name, *("" if rng.random() < noise / 2 else cell for cell in cells)])
        with (folder / f"{graph}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="," if english else ";").writerows(rows)
    same = {(str(n), str(samples[1].index(x) + 1)) for n, x in enumerate(samples[0], 1) if x in samples[1]}
    return folder / "a.csv", folder / "b.csv", same


def catalogues(folder, size=150, shared=110, blank=True, typed=True, flat=False, noise=0.2, seed=0):
    """Write works whose titles, dates and authors lie two or three nodes away. With `flat`, b's works hold them."""
    made = RandomValues(seed)
    rng = made.rng
    words = made.words(size)
    authors = [" ".join(made.words(2)) for _ in range(size // 8)]
    things = [
        (" ".join(made.popular(words) for _ in range(rng.randint(1, 4))), made.day(1850, 1950), made.popular(authors))
        for _ in range(2 * size)
    ]
    works = {}
    for graph, sample in zip("ab", made.two_samples(size, shared), strict=True):
        lines = [
            f"@prefix : <http://{graph}.example/terms#> .",
            "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .",
        ]

        def node(kind, *pairs, iri=not blank, graph=graph, lines=lines):
            code = uuid.UUID(int=rng.getrandbits(128))
            name = f"<http://{graph}.example/{code}>" if iri else f"_:n{code.hex}"
            if typed:
                lines.append(f"{name} a :{kind}{graph} .")
            lines.extend(f"{name} {p} {o} ." for p, o in pairs)
            return name

        for n in sample:
            title, day, author = things[n]
            title = f'"{made.mistyped(title, noise)}"'
            author = f'"{author}"'
            if graph == "a":
                span = node("Span", (":begin", f'"{day}"'))
                making = node("Making", (":time", span), (":by", node("Agent", ("rdfs:label", author))))
                pairs = (":title", node("Title", (":part", node("Part", (":text", title))))), (":made", making)
            else:
                date = f'"{day.year}"' if rng.random() < noise else f'"{day.day} {day:%B %Y}"'
                pairs = (":titre", title), (":date", date), (":auteur", author)
                if not flat:
                    pairs = [(":notice", node("Notice", *((p, node("Champ", (":valeur", o))) for p, o in pairs)))]
            works[graph, n] = node("Work", *pairs, iri=True)[1:-1]
        (folder / f"{graph}.ttl").write_text("\n".join(lines), "utf-8")
    same = {(iri, works["b", n]) for (graph, n), iri in works.items() if graph == "a" and ("b", n) in works}
    return folder / "a.ttl", folder / "b.ttl", same, {iri for (graph, _), iri in works.items() if graph == "a"}
