"""The public functions, which `kgalign` exports and the command line calls."""

import os

# This has torch ask Linux for huge pages, which saves most of the page faults of its large, short-lived tensors.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
