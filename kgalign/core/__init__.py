"""Plain types and pure functions."""
