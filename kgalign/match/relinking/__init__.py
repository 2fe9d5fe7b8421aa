"""Linking the entities that an update has added or changed, with what a training has learned.

First each finds its duplicates in its own graph, and then its cluster finds partners in the others. A link between two
other entities stays as it is, unless one of these competes for it or was a part of it.
"""
