"""English words and phrases that say something particular in a relation's name."""

ARTICLES = frozenset({"a", "an", "the", "its", "his", "her", "their"})
FORMS_OF_BE = frozenset({"is", "was", "are", "were", "be", "been"})
FORMS_OF_HAVE = frozenset({"has", "had", "have"})
PREPOSITIONS = frozenset({"of", "by", "in", "at", "on", "to", "for", "from", "with", "into", "as", "against"})
# A name that has one of these words means something else than a name without it.
MODIFIERS = frozenset(
    {"not", "no", "non", "never", "former", "formerly", "ex", "past", "vice", "deputy", "assistant", "will", "plans"}
)
# A text model puts opposites close together. Each group lists its alternatives, with a bar between them.
ALTERNATIVES = (
    "birth born birthplace | death died dead deathplace",
    "parent father mother | child children son daughter",
    "father son brother husband king | mother daughter sister wife queen",
    "before previous preceded predecessor precedes | after next followed succeeded successor follows",
    "start started begin opened first | end ended finish closed last",
    "north | south | east | west | northeast | northwest | southeast | southwest",
    "buys bought buyer customer | sells sold seller supplier vendor",
    "import imports | export exports",
    "won winner wins | lost loser loses | nominated nominee nomination",
    "sender source origin from departure | recipient receiver target destination arrival",
    "increases raises activates | decreases reduces lowers inhibits",
    "supports | opposes",
    "home | away",
    "left | right",
    "upper above | lower below",
    "broader superclass | narrower subclass",
    "employer | employee",
    "studied studies student | taught teaches teacher",
)
# Text models see little similarity in some of the commonest paraphrases. Those of a group have one direction, and are
# written without articles and auxiliary verbs.
PARAPHRASES = (
    "based in | headquartered in | headquartered at | headquarters in | headquarters | head office in",
    "located in | situated in | lies in",
    "born in | birthplace | birth place | place of birth",
    "died in | death place | place of death",
    "lives in | resides in | resident of | residence",
    "citizen of | citizenship | nationality",
    "married to | spouse | spouse of",
    "works at | works for | employed by | employed at | employee of | employer",
    "studied at | educated at | attended | alma mater",
    "ceo of | chief executive of | chief executive officer of",
    "founded | founder of | established",
    "founded by | founder | established by",
    "acquired | bought | purchased",
    "acquired by | bought by | purchased by",
    "competes with | competitor of | rival of",
    "collaborates with | works with | cooperates with",
    "wrote | author of | authored",
    "written by | author | authored by",
    "manufactured by | made by | manufacturer",
    "causes | leads to | results in",
    "uses | utilizes | utilises | makes use of",
)
