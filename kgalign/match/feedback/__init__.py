"""Active learning: what reviewers' decisions teach about other pairs, and which decisions would teach most."""
