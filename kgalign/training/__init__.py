"""The steps of a training, from a dataset to a run."""
