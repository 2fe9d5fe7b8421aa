"""The experiments of the AlignKGC and JEANS papers."""
