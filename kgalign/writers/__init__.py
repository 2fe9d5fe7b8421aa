"""Results as files: links for other tools, the merged graph, and the report."""
