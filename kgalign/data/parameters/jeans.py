"""The numbers of JEANS, grouped by the parts of the model."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from kgalign.data.choices import Choices
from kgalign.data.parameters.ranges import Share


class GcnParameters(Choices):
    degree_exponent: NonNegativeFloat = 0.35
    """A neighbour's vector is divided by this power of its number of facts."""
    layer_weights: tuple[float, float, float, float] = (1, 1, 1, 0.7)
    """An entity's vector holds, with these weights, two layers over entities and then two over roles."""
    own_weight: NonNegativeFloat = 0.1
    """An entity's learned vector enters the GCN with this weight, beside the random code of its links."""
    dropout: float = Field(default=0.3, ge=0, lt=1)
    """This share of the GCN's input is dropped in a step."""


class LossParameters(Choices):
    fact_weight: NonNegativeFloat = 0.3
    """The translational loss has this weight, where the links' loss has 1."""
    text_weight: NonNegativeFloat = 3
    """Skip-gram has this weight."""
    fact_inverse_temperature: PositiveFloat = 10
    """The translational model's distances are multiplied by this before the softmax."""
    link_inverse_temperature: PositiveFloat = 10
    """The cosines of the links' loss are multiplied by this."""
    text_inverse_temperature: PositiveFloat = 4
    """The cosines of skip-gram are multiplied by this."""
    link_negatives: PositiveInt = 4
    """A link has this many times the `negatives` of a fact."""


class TextParameters(Choices):
    learning_rate_share: PositiveFloat = 0.3
    """Words are trained at this share of the `learning_rate`."""
    initial_spread: PositiveFloat = 0.01
    """The context vectors start with this standard deviation."""
    negative_exponent: NonNegativeFloat = 0.75
    """Negative contexts are drawn by this power of their frequency."""
    half_weight_mentions: PositiveFloat = 20
    """With this many mentions, an entity's vector from the text has half its full weight."""
    count_exponent: NonNegativeFloat = 0.25
    """A token's mutual information with a context is weighted by this power of their count."""
    role_weight: NonNegativeFloat = 1
    """As roles in the GCN, all the words beside an entity's mentions have this weight, where one fact has 1."""
    min_role_entities: PositiveInt = 5
    """A word is a role if it is tied to this many entities."""
    count_dimensions: PositiveInt = 1024
    """A word's mutual information with all linked tokens is projected to this many numbers."""
    count_weight: NonNegativeFloat = 2
    """Those have this weight in the search for translations, where skip-gram's vector has 1."""
    min_uses: NonNegativeInt = 10
    """A translation is sought for a word that is used this often, or that has a pretrained vector."""
    min_translation_strength: Share = 0.25
    """A weaker induced translation is dropped."""
    pretrained_inertia: NonNegativeFloat = 1e-3
    """This is `induction.inertia` for pretrained word vectors, whose spaces have no reason to lie alike."""


class InductionParameters(Choices):
    nearest: PositiveInt = 10
    """This many nearest neighbours are the candidates for a partner."""
    inverse_temperature: PositiveFloat = 40
    """Cosines are multiplied by this before the inverted softmax."""
    sweeps: PositiveInt = 5
    """The inverted softmax is applied this many times in each direction."""
    inertia: NonNegativeFloat = 1
    """Procrustes' rotation is held near the identity, as firmly as this many pairs would hold it."""


class JeansParameters(Choices):
    first_steps: PositiveInt = 60
    """Training takes this many steps before the first induction."""
    steps: PositiveInt = 20
    """It takes this many steps between two inductions."""
    batches_without_gcn: PositiveInt = 10
    """With no GCN, only training spreads what the links say, so a step has this many batches."""
    min_growth: NonNegativeFloat = 0.01
    """Training stops once the induced links' total strength grows by less than this share in a round."""
    initial_relation_spread: PositiveFloat = 0.01
    """The relations' vectors start with this standard deviation."""
    beta1: float = Field(default=0.9, ge=0, lt=1)
    """The decay of Adam's mean gradient."""
    beta2: float = Field(default=0.99, ge=0, lt=1)
    """The decay of Adam's mean squared gradient."""

    gcn: GcnParameters = GcnParameters()
    losses: LossParameters = LossParameters()
    text: TextParameters = TextParameters()
    induction: InductionParameters = InductionParameters()
