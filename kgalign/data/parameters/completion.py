"""The numbers of fact prediction: the training of ComplEx, the rules, the reranker and the facts that are proposed."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from kgalign.data.choices import Choices
from kgalign.data.parameters.ranges import Probability, Share
from kgalign.data.parameters.scorer import ScorerParameters


class HoldoutParameters(Choices):
    share: float = Field(default=0.1, ge=0, lt=1)
    """This share of the facts is hidden until ComplEx has converged."""
    max_facts: NonNegativeInt = 12_000
    """The method `joint` hides this many facts at most."""
    validation_share: Share = 0.15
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
    unaveraged_epochs: NonNegativeInt = 3
    """The average of the vectors starts after this many epochs, as the earlier ones would hold it back."""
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
    weak_confidence: Share = 0.05
    """An edge speaks against a fact between the same two entities if their relations meet less often than this."""


class PathParameters(Choices):
    facts_per_relation: PositiveInt = 150
    """The paths between the ends of this many facts of each relation suggest rules."""
    max_edges: PositiveInt = 24
    """Paths of three steps are sought over this many edges of each end, and those of two over the square of that."""
    rules_per_role: NonNegativeInt = 100
    """This many suggested rules are counted for each relation and direction."""
    nodes_per_role: PositiveInt = 200
    """They are counted on this many of the entities that have such a fact."""
    max_branching: PositiveInt = 200
    """A path is not followed if the numbers of choices at its steps multiply to more than this."""
    min_support: PositiveInt = 2
    """A rule must hold in this many cases."""
    min_confidence: Share = 0.002
    """It must also hold in this share of them."""
    smoothing: PositiveFloat = 5
    """Its confidence is counted as if it had also failed this many times."""


class NearnessParameters(Choices):
    kept_nodes: PositiveInt = 150
    """After each step of the diffusion, this many nodes keep their weight."""
    max_degree: PositiveInt = 100
    """A node with more neighbours passes no weight on, and one with more answers does not vote."""
    decay: Share = 0.8
    """Each step counts this share of the one before."""


class TraitParameters(Choices):
    max_traits: NonNegativeInt = 4096
    """At most this many of the commonest types, values and facts are traits."""
    min_holders: PositiveInt = 5
    """This many entities must have a trait."""
    smoothing: PositiveFloat = 5
    """The confidence of a rule between traits is counted as if it had also failed this many times."""
    ridge: PositiveFloat = 60
    """This is the penalty in the regression of each trait on the others."""


class RerankerParameters(Choices):
    candidates_by_embeddings: PositiveInt = 24
    """This many of ComplEx's best candidates are reranked for a query."""
    candidates_by_rules: NonNegativeInt = 12
    """So are this many of those that the rules support most."""
    candidates_by_paths: NonNegativeInt = 12
    """So are this many by the rules over paths."""
    candidates_by_nearness: NonNegativeInt = 20
    """So are this many of the nearest entities, where those count more that often answer such a query."""
    candidates_by_votes: NonNegativeInt = 12
    """So are this many of the answers that near entities have."""
    folds: int = Field(default=3, ge=2, le=10)
    """The reranker is the mean of this many networks, each of which has missed one part of the queries."""
    steps: PositiveInt = 600
    """Each trains for this many steps at most."""
    min_steps: PositiveInt = 60
    """It takes this many, and one more for every four facts that it learns from."""
    initial_bias: float = 2
    """Its bias starts at this value, and weight decay pulls it back there, as it does the next five."""
    initial_embedding_weight: float = 5
    """This is the first weight of ComplEx's log probability."""
    initial_rule_weight: float = 4
    """This is the first weight of the rules' support."""
    initial_sure_rule_weight: float = 8
    """This is the first weight of the support by nearly exact rules of one step, such as that of an inverse."""
    initial_exclusion_weight: float = -4
    """This is the first weight of an edge or a trait that rules a candidate out."""
    initial_loop_weight: float = -5
    """This is the first weight of an answer that is the query's own entity."""


class TruthParameters(Choices):
    max_queries: PositiveInt = 4000
    """The probability that a fact is true is learned from this many open queries, besides those of the hidden facts."""
    candidates: PositiveInt = 8
    """This many of each one's best candidates count."""
    sharpness: PositiveFloat = 3
    """The probability turns this sharply from growing with the evidence to its limit. At 1 it is a logistic curve."""
    max_chance: float = Field(default=0.995, gt=0, lt=1)
    """This is that limit."""
    doubt: Share = 0.05
    """This share of it is approached only slowly."""
    certainty: float = 1
    """Half of that share is reached where the weighted sum of the evidence is this."""
    weight_spread: PositiveFloat = 0.5
    """The weights are expected to lie this far from their initial values."""
    relation_weight_spread: PositiveFloat = 0.8
    """A relation's own weights are expected to lie this far from those of all."""
    completeness: float = Field(default=0.8, gt=0, lt=1)
    """A graph is expected to state this share of the true facts."""
    min_completeness: float = Field(default=0.7, gt=0, lt=1)
    """A many-to-many relation states at least this share, unless its own certain candidates show otherwise."""
    min_completeness_smoothing: PositiveFloat = 0.3
    """That limit counts as about this many of the relation's hidden facts."""
    min_functionality: Share = 0.9
    """A relation is not many-to-many if this share of its facts are their subject's only one, or their object's."""
    completeness_spread: PositiveFloat = 1.5
    """The log-odds of a graph's share are expected to lie this far from that."""
    relation_smoothing: PositiveFloat = 1.5
    """A relation's share is counted as if about this many more hidden facts had shown it to be its graph's."""
    min_certain_rule: Share = 0.8
    """A candidate is certain, and so shows that share, if a rule that is this sure copies it from another graph."""
    min_certain_share: Share = 0.9
    """So is a query's first answer, if any such rule predicts it and the reranker gives it this share."""
    min_floor_rule: Share = 0.7
    """A rule of one step that is this sure in the graph itself sets a floor to its candidate's probability."""
    true_among_certain: Probability = 0.98
    """This share of the certain candidates is taken to be true."""
    certain_weight: PositiveFloat = 4
    """What they show counts this many times, as the fit of the many weak candidates would otherwise outweigh it."""


class ProposalParameters(Choices):
    max_facts: NonNegativeInt = 1000
    """Unless the user gives a number, a graph gets this many new facts at most."""
    max_share: NonNegativeFloat = 0.1
    """By default it also gets no more than this share of the facts that it has."""
    max_queries: PositiveInt = 6000
    """This many queries are answered for a graph. Where there are more, the rules choose among them."""
    queries_per_fact: PositiveInt = 4
    """That limit rises to this many queries for each fact that is wanted."""
    expected_relations: NonNegativeInt = 8
    """An entity is also asked about any of the roles, this many, that go best with those it has."""
    min_expectation: Share = 0.1
    """One of its roles must go with such a role this often."""
    min_path_confidence: Share = 0.2
    """Of the rules over paths, only those that are this sure help to choose the queries."""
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
    paths: PathParameters = PathParameters()
    nearness: NearnessParameters = NearnessParameters()
    traits: TraitParameters = TraitParameters()
    reranker: RerankerParameters = RerankerParameters()
    scorer: ScorerParameters = ScorerParameters()
    """The reranker's network."""
    truth: TruthParameters = TruthParameters()
    proposals: ProposalParameters = ProposalParameters()
