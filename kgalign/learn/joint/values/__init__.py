"""Attribute values and types as evidence for links."""
