"""JEANS: alignment with incidental supervision from text (Chen et al., EACL 2021)."""
