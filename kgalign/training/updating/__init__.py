"""Bringing a run up to date with changed data, with no training."""

from kgalign.training.updating.update import UpdatedRun, updated_run

__all__ = ["UpdatedRun", "updated_run"]
