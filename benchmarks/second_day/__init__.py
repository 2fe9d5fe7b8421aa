"""Updates and lookups: their speed, and how well many updates in a row keep up with a training."""
