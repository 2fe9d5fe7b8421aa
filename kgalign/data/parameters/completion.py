"""The numbers of fact prediction: the training of ComplEx, the rules and the reranker."""

from kgalign.data.choices import Choices
from kgalign.data.parameters.scorer import ScorerParameters


class CompletionParameters(Choices):
    scorer: ScorerParameters = ScorerParameters()
    """The reranker's network."""
