"""The aspects of corresponding fields. What a field holds decides what a difference in it can mean."""

from collections.abc import Sequence

import numpy as np

from kgalign.data.arrays import Reals
from kgalign.data.dataset import Rows
from kgalign.data.parameters.lookalikes import AspectKind, LookalikeParameters
from kgalign.match.lookalikes.aspects import Aspect, Observation, Observations, merged, name_observations
from kgalign.match.pairs import Pairs
from kgalign.match.values import headings
from kgalign.match.values.comparison import FieldComparison

MIN_AGREEING_COVERAGE = 0.5
ADDRESS_PENALTY = 0.5  # A text that always holds a number, as an address does, is less fit to be a name by this share.
MOSTLY = 0.5


def field_observations(
    comparisons: Sequence[FieldComparison], pairs: Pairs, parameters: LookalikeParameters
) -> Observations:
    names = stand_ins_for_names(comparisons)
    parts = []
    for comparison in comparisons:
        rows = comparison.comparable(pairs.x, pairs.y)
        if len(rows):
            compared = _ComparedValues(comparison, pairs.x[rows], pairs.y[rows], parameters)
            observations = compared.as_names() if comparison in names else compared.by_kind()
            parts.append({aspect: _spread(own, rows, len(pairs)) for aspect, own in observations.items()})
    return merged(parts)


def stand_ins_for_names(comparisons: Sequence[FieldComparison]) -> list[FieldComparison]:
    """Return for each two graphs the text that best names their nameless entities, if there is any.

    That is a text which corresponds to the other graph's names, or else the one with most values that is no address.
    """

    def fitness(comparison: FieldComparison) -> tuple[bool, float]:
        meets_names = any(column.field.is_own_name for column in comparison.columns)
        return meets_names, comparison.left.distinct_count * (1 - ADDRESS_PENALTY * comparison.left.share_with_numbers)

    texts = [own for own in comparisons if own.kind == "text"]
    of_nameless = [own for own in texts if any(column.share_of_nameless > MOSTLY for column in own.columns)]
    best = {(own.left.field.graph, own.right.field.graph): own for own in sorted(of_nameless, key=fitness)}
    return list(best.values())


def _spread(observation: Observation, rows: Rows, size: int) -> Observation:
    columns = np.zeros((len(observation), size), np.float32)
    columns[:, rows] = observation
    return Observation(*columns)


class _ComparedValues:
    """The closest values that some pairs have in two corresponding fields."""

    def __init__(self, comparison: FieldComparison, x: Rows, y: Rows, parameters: LookalikeParameters) -> None:
        self._comparison = comparison
        self._parameters = parameters
        self._heading = comparison.caption
        self._similarity, self._left, self._right = comparison.closest(x, y)
        self._all = np.ones(len(x))
        self._are_equal = 1.0 * (self._left == self._right)
        self._are_unique = 1.0 * (comparison.left.uses[self._left] == 1) * (comparison.right.uses[self._right] == 1)

    def as_names(self) -> Observations:
        difference = self._comparison.text_difference(self._left, self._right)
        column = self._comparison.left
        if column is self._comparison.right:
            # Inside one graph an added number is hardly ever noise, so a middle initial must count as a word.
            has_number = column.have_numbers(self._left) | column.have_numbers(self._right)
            added_word = np.maximum(difference.added_word, difference.added_mark * ~has_number)
            difference = difference._replace(added_word=added_word, added_mark=difference.added_mark * has_number)
        return name_observations(self._heading, difference, self._all, self._are_unique, np.zeros(len(self._all)))

    def by_kind(self) -> Observations:
        kind = self._comparison.kind
        is_variant = headings.names_variant(self._heading)
        if kind == "date":
            return self._exactly("detail") if headings.names_changing_date(self._heading) else self._dates(is_variant)
        if kind in ("text", "category"):
            return self._texts("variant" if is_variant else kind)
        if kind == "measure" or is_variant:
            return self._roughly("variant", self._parameters.rounding_error)
        if kind == "number":
            return self._roughly("detail", self._parameters.amount_tolerance)
        return self._codes()

    def _codes(self) -> Observations:
        comparison = self._comparison
        is_witness = comparison.distinct_share >= self._parameters.min_witness_share
        if comparison.kind == "phone" or headings.names_contact(self._heading):
            return self._exactly("contact", is_witness)
        if headings.names_postcode(self._heading):
            return self._exactly("text")
        min_length = self._parameters.min_key_digits if comparison.left.is_numeric else self._parameters.min_key_length
        is_long = comparison.left.mean_characters >= min_length
        is_key = is_witness and (is_long or comparison.is_confirmed_key or headings.names_key(self._heading))
        # Words in a field of numbered codes, such as "on request", are a remark and no other code.
        are_codes = comparison.left.has_usual_form(self._left) & comparison.right.has_usual_form(self._right)
        return self._aspect("key" if is_key else "code", self._are_equal, (1 - self._are_equal) * are_codes, is_witness)

    def _dates(self, is_variant: bool) -> Observations:
        values = self._comparison.values
        agrees = np.maximum(self._are_equal, values.are_same_dates(self._left, self._right))
        is_near = self._similarity >= self._parameters.min_close_similarity
        is_near |= values.years_apart(self._left, self._right) <= 1
        near = np.zeros(len(agrees)) if is_variant else (1 - agrees) * is_near
        far = 1 - agrees - near
        is_witness = self._comparison.distinct_share >= self._parameters.min_date_witness_share
        return self._aspect("date", 1 - far, far, is_witness) | self._aspect("near date", agrees, near)

    def _texts(self, kind: AspectKind) -> Observations:
        difference = self._comparison.text_difference(self._left, self._right)
        differs = np.maximum(difference.replaced_word, difference.replaced_mark)
        agrees = (1 - differs) * (difference.most_coverage >= MIN_AGREEING_COVERAGE)
        if self._comparison.kind == "category":
            is_same, is_other = self._comparison.categories(self._left, self._right)
            agrees = np.maximum(is_same, agrees * ~is_other)
            differs = np.maximum(is_other, differs * ~is_same)
        return self._aspect(kind, agrees, differs, is_witness=kind == "text")

    def _exactly(self, kind: AspectKind, is_witness: bool = False) -> Observations:
        return self._aspect(kind, self._are_equal, 1 - self._are_equal, is_witness)

    def _roughly(self, kind: AspectKind, tolerance: float) -> Observations:
        are_close = self._comparison.values.relative_difference(self._left, self._right) <= tolerance
        return self._aspect(kind, self._are_equal, (1 - self._are_equal) * ~are_close)

    def _aspect(self, kind: AspectKind, agrees: Reals, differs: Reals, is_witness: bool = False) -> Observations:
        identifies = self._are_unique * self._are_equal * is_witness
        return {Aspect(self._heading, kind): Observation(self._all, agrees, differs, identifies)}
