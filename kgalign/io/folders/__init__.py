"""Folders that hold a whole dataset."""
