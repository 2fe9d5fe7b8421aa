"""The numbers of fact prediction: the training of ComplEx, the rules, the reranker and the facts that are proposed."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from kgalign.data.choices import Choices
from kgalign.data.parameters.ranges import Probability, Share
from kgalign.data.parameters.scorer import ScorerParameters


class HoldoutParameters(Choices):
    share: float = Field(default=0.1, ge=0, lt=1)
    """This share of the facts is hidden until ComplEx has converged."""
    max_facts: NonNegativeInt = 6000
    """The method `joint` hides this many facts at most."""
    validation_share: Share = 0.25
    """This share of them measures the reranker, and the others train it."""
    max_stopping_facts: NonNegativeInt = 3000
    """This many hidden facts at most are ranked after each epoch, to decide when to stop."""


class EpochParameters(Choices):
    min_epochs: PositiveInt = 6
    """No plateau stops the training earlier. The vectors start near zero, and the first epochs can look like one."""
    min_gain: NonNegativeFloat = 0.2
    """Training stops once the validation MRR has gained fewer points than this in `patience` epochs."""
    final_epochs: NonNegativeInt = 2
    """Then this many epochs run with the hidden facts put back."""
    min_steps: PositiveInt = 32
    """A small dataset gets smaller batches, so that an epoch has about this many steps."""
    max_shuffled_entities: PositiveInt = 50_000
    """The negatives of a larger graph are drawn by stratified sampling, as shuffling would outlast the step."""
    alignment_steps: PositiveInt = 4
    """AlignKGC's alignment losses get this many proximal steps in an epoch."""
    merge_smoothing: PositiveFloat = 0.01
    """When embeddings are merged, each counts by its number of facts plus this."""


class RuleParameters(Choices):
    max_fan_out: PositiveInt = 1000
    """No rule fires on an entity's edges of one role if they are more than this, since they single out nothing."""
    smoothing: PositiveFloat = 2
    """A rule's confidence is counted as if it had also failed this many times."""
    max_confidence: Probability = 0.99
    """No rule has a higher confidence."""


class RerankerParameters(Choices):
    candidates_by_embeddings: PositiveInt = 24
    """This many of ComplEx's best candidates are reranked for a query."""
    candidates_by_rules: NonNegativeInt = 12
    """So are this many of those that the rules support most."""
    steps: PositiveInt = 600
    """The reranker trains for this many steps."""
    initial_bias: float = 2
    """Its bias starts at this value, and weight decay pulls it back there, as it does the next three."""
    initial_embedding_weight: float = 5
    """This is the first weight of ComplEx's log probability."""
    initial_rule_weight: float = 4
    """This is the first weight of the rules' support."""
    initial_loop_weight: float = -5
    """This is the first weight of an answer that is the query's own entity."""


class ProposalParameters(Choices):
    max_facts: NonNegativeInt = 1000
    """Unless the user gives a number, a graph gets this many new facts at most."""
    max_share: NonNegativeFloat = 0.1
    """By default it also gets no more than this share of the facts that it has."""
    max_queries: PositiveInt = 6000
    """This many queries are answered for a graph. Where there are more, the rules choose among them."""
    queries_per_fact: PositiveInt = 4
    """That limit rises to this many queries for each fact that is wanted."""
    max_objects: PositiveInt = 3
    """One subject and relation get this many new objects at most."""
    min_shared_pairs: PositiveInt = 2
    """An implication is proposed only between relations that share this many subject-object pairs."""
    min_implication: Share = 0.2
    """It must also hold for this share of the first relation's comparable pairs."""


class CompletionParameters(Choices):
    soft_overlap_dimensions: PositiveInt = 128
    """The method `joint` reduces the embeddings to this many principal components for the soft overlap."""

    holdout: HoldoutParameters = HoldoutParameters()
    epochs: EpochParameters = EpochParameters()
    rules: RuleParameters = RuleParameters()
    reranker: RerankerParameters = RerankerParameters()
    scorer: ScorerParameters = ScorerParameters()
    """The reranker's network."""
    proposals: ProposalParameters = ProposalParameters()
