"""Bytes and lines: how a file is opened, decompressed and decoded, whatever it holds."""
