"""The public functions, which `kgalign` exports and the command line calls.

Each that needs Neo4j takes a `server`. Left out, that is the one that NEO4J_URI names, or else kgalign's own, which
starts when it is first needed. Some layers are imported only where they are used, because torch is slow to load and
because an export trains with no Neo4j driver installed.
"""

import os

# This has torch ask Linux for huge pages, which saves most of the page faults of its large, short-lived tensors.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
