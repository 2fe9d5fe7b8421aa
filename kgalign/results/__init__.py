"""What users take from a run: predictions, rankings, the merged graph, the report and evaluation."""
