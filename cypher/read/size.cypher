MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0 AND e.attributes IS NOT NULL
RETURN sum(size(e.values)) AS values,
       sum(reduce(total = 0, value IN e.values | total + size(left(value, $longest)))) AS characters
