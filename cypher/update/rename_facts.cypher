// $names has the new name of each renamed relation, by its key as text.
MATCH (s:KgaEntity {dataset: $dataset})-[f:FACT|HELD_OUT_FACT {kgalign: true}]->()
WHERE $low <= s.key < $high AND f.name <> $names[toString(f.relation)]
WITH f LIMIT $limit
SET f.name = $names[toString(f.relation)]
RETURN count(*) AS renamed
