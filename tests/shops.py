"""Two small product lists with values, facts, awkward text and one disagreement of each kind."""

import random

from helpers import tsv

SIZE = 60
MAKERS = 12
AWKWARD = {0: "=1+1", 1: "<script>document.title='run'</script>", 2: "@home", 3: "-5 Kelvin", 4: '+"quoted", ok'}
AWKWARD_IDS = {0: "=A1", 1: "007", 2: "a b/é%20#", 3: "1E5", 4: "'-x"}
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_rng = random.Random(0)
NAMES = [AWKWARD.get(n) or "".join(_rng.choices(SYLLABLES, k=4)) for n in range(SIZE + MAKERS)]
CODES = [f"{_rng.choice(SYLLABLES)}{_rng.randrange(10**6)}" for _ in NAMES]
KNOWN = range(40, 66)
# On these products b differs from a.
OTHER_CODE = 10
OTHER_MAKER = 11
UNSTATED = 12
# With this code in b, the product OTHER_CODE only looks like its namesake in a.
WRONG_CODE = "xy987654"


def a(n):
    """Return the id that the graph a gives to thing n."""
    return AWKWARD_IDS.get(n, f"a{n}")


def b(n):
    """Return the id that the graph b gives to thing n."""
    return f"http://example.org/things/Thing_({n})é" if n % 2 else f"b{n}"


def shops():
    """Return the content of each file of the plain folder."""
    files = {"links/a-b.tsv": tsv("a b", [(a(n), b(n)) for n in KNOWN])}
    for graph, key, made, like, code in (("a", a, "made by", "like", "code"), ("b", b, "maker", "similar", "sku")):
        makers = {n: SIZE + n % MAKERS for n in range(SIZE)}
        codes = dict(enumerate(CODES))
        if graph == "b":
            codes[OTHER_CODE] = WRONG_CODE
            makers[OTHER_MAKER] = SIZE
            del makers[UNSTATED]

        def cell(n, key=key):
            # Reading takes one apostrophe off a cell that looks guarded against a spreadsheet.
            return f"'{key(n)}" if key(n).startswith("'") else key(n)

        facts = [(cell(n), made, cell(maker)) for n, maker in makers.items()]
        facts += [(cell(n), like, cell((7 * n + 3) % SIZE)) for n in range(SIZE)]
        files[f"{graph}/facts.tsv"] = tsv("subject relation object", facts)
        files[f"{graph}/entities.tsv"] = tsv("id name", [(cell(n), name) for n, name in enumerate(NAMES)])
        files[f"{graph}/attributes.tsv"] = tsv("id attribute value", [(cell(n), code, own) for n, own in codes.items()])
    return files
