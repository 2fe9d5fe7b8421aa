"""Corpora, lexicons and word vectors to `Texts`."""
