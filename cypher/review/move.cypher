// Give decisions their entities' new ids. For an entity that is lost, keep why, and the traits to know it by.
UNWIND range(0, size($pair) - 1) AS n
MATCH (d:KgaDecision {dataset: $dataset, pair: 'moving ' + $pair[n]})
SET d.pair = $new_pair[n],
    d.id = $id[n], d.name = $name[n], d.lost = nullIf($lost[n], ''), d.traits = nullIf($traits[n], []),
    d.other_id = $other_id[n], d.other_name = $other_name[n], d.other_lost = nullIf($other_lost[n], ''),
    d.other_traits = nullIf($other_traits[n], [])
