// A node keeps its place, so that the edges, labels and properties that a user has added to it stay.
UNWIND range(0, size($id) - 1) AS row
MERGE (n:KgaMerged {kga_dataset: $dataset, id: $id[row]})
WITH n, $labels[row] AS wanted, $properties[row] AS given
WITH n, wanted, given,
     [label IN labels(n) WHERE label IN $own_labels AND NOT label IN wanted] AS stale_labels,
     [key IN keys(n) WHERE key IN $own_keys AND given[key] IS NULL] AS stale_keys
REMOVE n:$(stale_labels)
FOREACH (key IN stale_keys | REMOVE n[key])
SET n += given
SET n:$(wanted)
