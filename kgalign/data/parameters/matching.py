"""The numbers of the matcher, grouped by its stages."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from kgalign.data.choices import Choices
from kgalign.data.parameters.duplicates import DuplicateParameters
from kgalign.data.parameters.feedback import FeedbackParameters
from kgalign.data.parameters.lookalikes import LookalikeParameters
from kgalign.data.parameters.ranges import Probability, Share
from kgalign.data.parameters.scorer import ScorerParameters
from kgalign.data.parameters.search import SearchParameters
from kgalign.data.parameters.synonyms import SynonymParameters
from kgalign.data.parameters.values import FieldParameters, ValueParameters


class BlockingParameters(Choices):
    nearest: int = Field(default=5, ge=3)
    """Each index of names or values proposes this many candidates for an entity in each other graph."""
    nearest_later: PositiveInt = 12
    """An entity that comes after the training gets this many from each of the indexes that the run keeps."""
    background_skips: NonNegativeInt = 2
    """A margin's background leaves out this many of those, so that it barely depends on a true partner."""
    margin_ceiling: float = Field(default=1.05, gt=1)
    """A margin is measured towards this cosine, which keeps it finite where the background is 1."""
    nearest_by_neighbours: PositiveInt = 12
    """Shared neighbours propose this many."""
    nearest_relations: PositiveInt = 10
    """Each index of relations proposes this many for a relation."""
    max_token_frequency: PositiveInt = 1000
    """A word, n-gram or neighbour that more entities of a graph share proposes no candidates."""
    max_acronym_frequency: PositiveInt = 20
    """Nor does an acronym that more names are or have, or a further name that is the name of more entities."""
    degree_exponent: NonNegativeFloat = 0.35
    """A candidate's shared neighbours are divided by this power of its degree."""
    linked_penalty: Share = 0.4
    """They count less by this share if the candidate is already linked."""
    settled_probability: Probability = 0.98
    """Two entities that both have a link above this are no longer compared."""
    second_search_probability: Probability = 0.8
    """Entities with no link above this are searched once more, among themselves."""
    kept_probability: Probability = 0.01
    """A pair above this stays a candidate in the next round."""
    transitive_probability: Probability = 0.1
    """Two entities become candidates if their links to one entity of a third graph multiply to more than this."""
    search: SearchParameters = SearchParameters()
    """The index through which large graphs' dense vectors are searched."""


class NameParameters(Choices):
    max_names: PositiveInt = 8
    """An entity is compared by this many of its names at most."""
    min_distinct_share: Share = 0.2
    """A column can hold a nameless table's names if it has this many distinct values for each row."""
    min_column_similarity: Share = 0.35
    """Its words must also have this cosine with those of the other graphs' names."""
    search_dimensions: PositiveInt = 256
    """The text model's vectors are reduced to this many principal components for blocking."""
    long_ngrams_from: PositiveInt = 30_000
    """Where a graph has more entities, blocking goes by 4- and 6-grams, since shorter ones are too common."""


class TranslationParameters(Choices):
    dimensions: PositiveInt = 256
    """Spellings are projected to this many dimensions."""
    folds: int = Field(default=3, ge=2)
    """A name is translated by a regression on the names of the other folds."""
    ridge: PositiveFloat = 0.3
    """The weight of the regression's L2 penalty."""
    steps: PositiveInt = 8
    """The regression takes this many steps of conjugate gradients."""
    max_examples: PositiveInt = 20_000
    """It learns from this many names at most."""
    min_probability: Probability = 0.8
    """It learns from the links above this."""


class TypeParameters(Choices):
    max_types: PositiveInt = 3
    """An entity is compared by this many of its types, the rarest first."""
    same_name_share: Share = 0.2
    """Two types of one name count as if this share of their members were linked."""


class NeighbourParameters(Choices):
    max_partners: PositiveInt = 2
    """This many of a neighbour's links to one graph are followed, each weighted by its probability."""
    min_probability: Probability = 0.3
    """The overlap of relations is counted over the links above this."""
    max_overlap: Probability = 0.95
    """No relation's facts are expected in another graph with more than this probability."""
    dimensions: PositiveInt = 128
    """Random vectors of this size stand for relations, and of twice this size for entities."""


class CorpusParameters(Choices):
    max_co_mentions: PositiveInt = 30
    """An entity keeps this many of those that it is mentioned with, besides any that keep it."""
    max_words: PositiveInt = 50
    """It keeps this many of the words around its mentions."""


class ResolverParameters(Choices):
    sweeps: PositiveInt = 6
    """Belief propagation passes its messages this many times."""
    assumed_overlap: Probability = 0.3
    """Before any evidence, this share of the smaller of two graphs is taken to have a partner in the other."""
    assumed_entities: PositiveFloat = 20
    """That assumption counts as much as this many entities."""
    optimistic_overlap: Probability = 0.7
    """While links are still being found from known ones, the overlap is taken to be this at least."""
    min_overlap: Probability = 0.01
    """The estimated overlap is never lower than this."""
    max_overlap: Probability = 0.85
    """It is never higher than this."""
    lookup_overlap: Probability = 0.5
    """A record that is looked up has a partner as often as if the graphs overlapped this far."""
    retraining_noise: Share = 0.2
    """After updates, a pair keeps its earlier confidence if a training takes it over the threshold by less."""


class FittingParameters(Choices):
    holdout_share: Share = 0.2
    """This share of the linked entities is taken out of its clusters, for the scorer to find again."""
    max_holdout: NonNegativeInt = 5000
    """That is done to this many entities at most."""
    validation_share: Share = 0.25
    """This share of them measures the scorer, and does not train it."""
    enough_links: NonNegativeInt = 300
    """With fewer links to train on, the scorer also trains on pseudo-labels."""
    pseudo_label_weight: Share = 0.01
    """A pseudo-label weighs this much, where a known link weighs 1."""
    max_pseudo_label_total: NonNegativeFloat = 100
    """All pseudo-labels together weigh this much at most."""
    max_queries: PositiveInt = 6000
    """The scorer trains on this many queries in a round."""
    steps: PositiveInt = 80
    """It takes this many steps in a pass."""
    first_passes: PositiveInt = 3
    """It makes this many passes in the first round, and one in each later round."""
    rounds_before_translation: PositiveInt = 2
    """After this many rounds, translations are learned and the unmatched entities are searched again."""
    max_rounds: PositiveInt = 20
    """Then the scorer trains for this many more rounds at most."""
    min_growth: NonNegativeFloat = 0.015
    """It stops earlier if the expected number of links grows by less than this share."""
    prior_updates: PositiveInt = 2
    """The prior takes this many steps of expectation-maximisation in each pass."""
    initial_bias: float = -3.7
    """Before training, two entities with no evidence have these log-odds, besides the prior."""
    initial_relation_bias: float = -3.5
    """Two relations have these."""
    relation_rounds: PositiveInt = 3
    """The scorer of relations trains for this many rounds."""


class MatchingParameters(Choices):
    min_link_evidence: Probability = 0.05
    """A less probable link is no evidence for other links or for facts."""
    max_rounds: PositiveInt = 4
    """With a trained scorer, matching takes this many rounds at most, and then a last one."""
    min_change: NonNegativeFloat = 0.05
    """It stops earlier once the links' probabilities change by less than this share of their sum."""
    merge_threshold: Probability = 0.4
    """Entities and relations with this probability share one embedding in ComplEx."""

    blocking: BlockingParameters = BlockingParameters()
    names: NameParameters = NameParameters()
    translation: TranslationParameters = TranslationParameters()
    values: ValueParameters = ValueParameters()
    fields: FieldParameters = FieldParameters()
    types: TypeParameters = TypeParameters()
    neighbours: NeighbourParameters = NeighbourParameters()
    text: CorpusParameters = CorpusParameters()
    synonyms: SynonymParameters = SynonymParameters()
    lookalikes: LookalikeParameters = LookalikeParameters()
    duplicates: DuplicateParameters = DuplicateParameters()
    feedback: FeedbackParameters = FeedbackParameters()
    scorer: ScorerParameters = ScorerParameters()
    resolver: ResolverParameters = ResolverParameters()
    fitting: FittingParameters = FittingParameters()
