"""The method `joint`: match the entities, merge them, and learn to complete the merged graph."""
