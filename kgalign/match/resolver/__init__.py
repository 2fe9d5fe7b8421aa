"""The resolver turns the scores of single pairs into links that agree with each other.

Only this package knows how many partners an entity may have: at most one in each other graph. It imports no torch.
"""

from kgalign.match.resolver.clustering import Clustering
from kgalign.match.resolver.one_to_one import LINK_THRESHOLD, MAX_PREDICTED_CONFIDENCE, Resolver

__all__ = ["LINK_THRESHOLD", "MAX_PREDICTED_CONFIDENCE", "Clustering", "Resolver"]
