"""Graphs as particular programs write them."""
