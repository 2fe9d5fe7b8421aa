"""The plain words in which the workbench, the report, the spreadsheet and `explain` speak of evidence."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

MIN_WEIGHT = 0.5  # Evidence that moves the log-odds by less goes unmentioned.
STRENGTHS = {6.0: "very strongly", 3.0: "strongly", 1.5: "somewhat", 0.0: "slightly"}  # Each is from these log-odds on.
MAX_QUOTED_LENGTH = 60
FOLLOWS = "It follows from other links."
NO_EVIDENCE = "Nothing speaks strongly for it or against it."
# What each kind of evidence says if it counts for a link, and if it counts against.
OBSERVATIONS = {
    "names": ("the names are alike", "the names differ"),
    "values": ("their values agree", "their values disagree"),
    "codes": ("they have a number or a code in common", "their numbers or codes differ"),
    "types": ("their types fit", "their types do not fit"),
    "shared facts": ("they have facts in common", "they have few facts in common"),
    "relations": ("they have the same kinds of facts", "they have different kinds of facts"),
    "text": ("the texts say the same of them", "the texts say different things of them"),
    "hierarchy": ("their places in the hierarchy agree", "their places in the hierarchy differ"),
    "other graphs": ("the other graphs bear it out", "the other graphs do not bear it out"),
    "decisions": ("reviewers accepted pairs that differ so", "reviewers rejected pairs that differ so"),
    "subjects and objects": ("they join the same kinds of things", "they join different kinds of things"),
    "embeddings": ("they are used in similar ways", "they are used in different ways"),
    "sizes": ("their numbers of facts fit", "their numbers of facts do not fit"),
}
# A relation that ends in one of these is read as a verb, as "made by" is.
PREPOSITIONS = frozenset(["at", "by", "for", "from", "in", "into", "of", "on", "to", "with"])
_WORD_START = re.compile(r"(?<=[a-z])[A-Z](?=[a-z])")  # This finds the F of worksFor.


class Reason(NamedTuple):
    """One sentence about a link or a fact."""

    text: str
    direction: int
    """This is 1 if it speaks for the claim, -1 if it speaks against, and 0 if it only informs."""


def strength(weight: float) -> str:
    """Return how much evidence with these log-odds counts, such as "strongly for"."""
    if abs(weight) < MIN_WEIGHT:
        return "hardly at all"
    adverb = next(words for lowest, words in STRENGTHS.items() if abs(weight) >= lowest)
    return f"{adverb} {'for' if weight > 0 else 'against'}"


def weighed(observation: str, weight: float) -> Reason:
    """Return a sentence such as "Strongly for: the names are alike."."""
    return Reason(f"{strength(weight).capitalize()}: {observation}.", 1 if weight > 0 else -1)


def observation(label: str, weight: float) -> str:
    """Return what a kind of evidence says of a pair to which it gives these log-odds."""
    in_favour, against = OBSERVATIONS.get(label, (f"their {label} agree", f"their {label} differ"))
    return in_favour if weight > 0 else against


def heaviest_first(weights: Mapping[str, float]) -> list[tuple[str, float]]:
    """Return the evidence that is worth mentioning: first that in favour, and then that against."""
    mentioned = [(label, weight) for label, weight in weights.items() if abs(weight) >= MIN_WEIGHT]
    return sorted(mentioned, key=lambda item: (item[1] < 0, -abs(item[1])))


def weights_in_words(weights: Mapping[str, float], doubt: str = "") -> str:
    """Return a sentence for each kind of evidence, and for any `doubt` that the two only look alike.

    A pair without weights was not scored itself.
    """
    if not weights or any(map(math.isnan, weights.values())):
        return FOLLOWS
    sentences = [weighed(observation(label, weight), weight).text for label, weight in heaviest_first(weights)]
    if doubt:
        sentences.append(lookalike(doubt).text)
    return " ".join(sentences) or NO_EVIDENCE


def lookalike(cause: str) -> Reason:
    return Reason(f"They may only look alike: {cause}.", -1)


def role(relation: str, is_incoming: bool) -> str:
    """Return what the other end of a fact is to this one, such as "maker", "maker of" or "made by it"."""
    words = _WORD_START.sub(lambda found: f" {found[0].lower()}", relation).replace("_", " ").split()
    if len(words) > 1 and words[-1].lower() == "id":
        words.pop()
    if not is_incoming:
        return " ".join(words)
    if len(words) > 1 and words[0].lower() == "has":
        return " ".join([*words[1:], "of"])
    return " ".join([*words, "it" if words and words[-1].lower() in PREPOSITIONS else "of"])


def fact(subject: str, relation: str, other: str) -> str:
    """Return a fact as text, such as "France, capital: Paris"."""
    return f"{subject}, {role(relation, is_incoming=False)}: {other}"


def quoted(text: str) -> str:
    """Return a user's text in quotation marks, on one line and not too long."""
    line = " ".join(text.split())
    return f"“{line}”" if len(line) <= MAX_QUOTED_LENGTH else f"“{line[: MAX_QUOTED_LENGTH - 1]}…”"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun, such as "1 link" or "1,200 links"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def percentage(probability: float) -> str:
    """Return a probability as a whole percentage. Only a certainty is given as 0% or 100%."""
    if 0.99 < probability < 1:
        return "over 99%"
    return "under 1%" if 0 < probability < 0.01 else f"{probability:.0%}"


def decision_in_words(decision: Mapping[str, str]) -> str:
    """Return who has accepted or rejected something and when, with any comment."""
    comment = f" Comment: {decision['comment']}" if decision.get("comment") else ""
    return f"{decision['decision'].capitalize()}ed by {decision['by']} at {decision['at']}.{comment}"


def expected_wrong(count: float) -> str:
    """Return the number of wrong links that the confidences lead one to expect, as a sentence."""
    if count < 0.5:
        return "Going by the confidences, probably none of them is wrong."
    return f"Going by the confidences, expect about {max(count, 1):,.0f} of them to be wrong."
