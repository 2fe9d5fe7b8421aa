"""Keeping a merged graph in a database, which need not be the dataset's own."""
