"""Graphs such as a language model extracts from documents, made from real graphs so that their duplicates are known."""
