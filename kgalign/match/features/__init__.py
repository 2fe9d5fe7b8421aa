"""Features, the second stage: each kind of evidence gives some named columns for the candidate pairs.

Every subclass of `EntityEvidence` in a module of this package is used, wherever it applies.
"""
