"""Everything that imports torch, DGL or transformers."""

import os

# Has torch ask Linux for huge pages, which saves most of the page faults of its large, short-lived tensors.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
