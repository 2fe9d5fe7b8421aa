"""Everything that imports torch, DGL or transformers."""
