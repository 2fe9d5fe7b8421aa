"""Blocking, the first stage: it proposes the few pairs that are worth comparing."""
