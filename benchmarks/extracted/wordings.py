"""The other names by which documents state a relation."""

import re
from random import Random

MAX_WORDINGS = 3  # A relation gets this many further names at most.
VERB_PHRASE = re.compile(r"^(is|was|has) |( (in|at|of|by|to|for|with|on)|ed|s)$")
# These are for the commonest relations of DBpedia and YAGO. Each keeps its relation's direction.
PARAPHRASES = {
    "starring": ("stars", "features actor", "has cast member"),
    "birth place": ("born in", "was born in", "place of birth"),
    "death place": ("died in", "place of death", "passed away in"),
    "genre": ("belongs to genre", "style"),
    "occupation": ("works as", "has job"),
    "country": ("in country", "from country"),
    "record label": ("signed to", "records for"),
    "distributor": ("distributed by", "released by"),
    "location": ("located in", "situated in", "is located at"),
    "is part of": ("part of", "lies within"),
    "producer": ("produced by", "was produced by"),
    "director": ("directed by", "was directed by"),
    "writer": ("written by", "screenplay by"),
    "music composer": ("music by", "score composed by"),
    "language": ("in language", "original language"),
    "alma mater": ("studied at", "graduated from", "educated at"),
    "influenced by": ("inspired by", "was influenced by"),
    "influenced": ("inspired", "had influence on"),
    "hometown": ("comes from", "hails from"),
    "award": ("won", "received award", "was awarded"),
    "residence": ("lives in", "resides in"),
    "nationality": ("citizen of", "national of"),
    "spouse": ("married to", "is married to"),
    "headquarter": ("based in", "headquartered in", "has headquarters in"),
    "capital": ("capital city", "has capital"),
    "network": ("aired on", "broadcast by"),
    "parent company": ("owned by", "subsidiary of"),
    "founded by": ("established by", "founder"),
    "creator": ("created by", "devised by"),
    "acted in": ("appeared in", "starred in", "performed in"),
    "was born in": ("born in", "birthplace", "native of"),
    "died in": ("place of death", "passed away in"),
    "plays for": ("played for", "player of"),
    "is affiliated to": ("affiliated with", "member of"),
    "is located in": ("located in", "situated in", "lies in"),
    "is married to": ("spouse", "married"),
    "is citizen of": ("nationality", "has citizenship"),
    "directed": ("director of", "was the director of"),
    "edited": ("editor of", "was the editor of"),
    "created": ("creator of", "made"),
    "wrote music for": ("composed music for", "scored"),
    "has won prize": ("won", "was awarded"),
    "graduated from": ("studied at", "alumnus of"),
}


def draw_wordings(name: str, taken: set[str], rng: Random) -> list[str]:
    """Return further names for a relation, none of which reads like one of the `taken` plain names."""
    words = plain(name)
    paraphrases = [paraphrase for paraphrase in PARAPHRASES.get(words, ()) if paraphrase not in taken]
    restyled = [words.upper().replace(" ", "_")]
    if not paraphrases and not VERB_PHRASE.search(words) and f"has {words}" not in taken:
        restyled.append(f"has {words}")
    options = [option for option in paraphrases + restyled if option != name]
    return rng.sample(options, min(rng.randint(1, MAX_WORDINGS), len(options)))


def plain(name: str) -> str:
    """Return a relation's name as lower-case words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
