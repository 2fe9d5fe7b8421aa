UNWIND range(0, size($pair) - 1) AS n
MERGE (v:KgaVerdict {dataset: $dataset, pair: $pair[n]})
SET v.graph = $graph[n], v.id = $id[n], v.name = $name[n],
    v.other_graph = $other_graph[n], v.other_id = $other_id[n], v.other_name = $other_name[n],
    v.kind = $kind[n], v.relation = nullIf($relation[n], ''), v.decision = $decision[n],
    v.by = $by[n], v.comment = nullIf($comment[n], ''), v.at = datetime()
