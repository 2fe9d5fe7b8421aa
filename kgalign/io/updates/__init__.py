"""From the sources of an update to the changes that they make to a stored dataset."""
