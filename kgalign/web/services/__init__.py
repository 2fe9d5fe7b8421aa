"""Lookups for programs: as JSON, and by the Reconciliation Service API."""
