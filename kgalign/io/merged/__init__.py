"""Writing a merged graph as files."""
