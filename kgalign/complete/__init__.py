"""Predicting the facts that a graph lacks: ComplEx, rules and the reranker."""
