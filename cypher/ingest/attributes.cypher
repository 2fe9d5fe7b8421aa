// A property cannot hold a map, so an entity keeps two lists of the same length.
UNWIND range(0, size($entity) - 1) AS n
MATCH (e:KgaEntity {dataset: $dataset, key: $entity[n]})
SET e.attributes = $attribute[n], e.values = $value[n]
