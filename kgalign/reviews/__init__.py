"""Decisions about links, the order in which to review them, and explanations. Nothing here imports torch."""
