"""Arithmetic that several methods share: devices, the DGL graph, nearest neighbours and process groups."""
