// Free the keys of the decisions that review/move is about to change.
UNWIND $pair AS pair
MATCH (d:KgaDecision {dataset: $dataset, pair: pair})
SET d.pair = 'moving ' + pair
