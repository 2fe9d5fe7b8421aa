"""Active learning: learning from reviewers' decisions, and choosing the most informative pairs to review."""
