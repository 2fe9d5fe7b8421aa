"""Bringing a run up to date with changed data, with no training."""

from kgalign.match.saved import require_matcher as check_updatable
from kgalign.training.updating.update import UpdatedRun, updated_run

__all__ = ["UpdatedRun", "check_updatable", "updated_run"]
