// Decisions count in the order of their numbers. A new one takes the place of any about the same pair.
OPTIONAL MATCH (earlier:KgaDecision {dataset: $dataset})
WITH coalesce(max(earlier.number), 0) AS last
UNWIND range(0, size($pair) - 1) AS n
MERGE (d:KgaDecision {dataset: $dataset, pair: $pair[n]})
SET d.graph = $graph[n], d.id = $id[n], d.name = $name[n],
    d.other_graph = $other_graph[n], d.other_id = $other_id[n], d.other_name = $other_name[n],
    d.decision = $decision[n], d.by = $by[n], d.comment = nullIf($comment[n], ''), d.at = datetime(),
    d.number = last + n + 1,
    d.split = nullIf($split[n], ''), d.duplicates = nullIf($duplicates[n], false)
REMOVE d.lost, d.other_lost, d.traits, d.other_traits
