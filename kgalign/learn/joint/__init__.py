"""The joint method: decide the alignment, merge, complete the merged graph, and let each step feed the next."""
