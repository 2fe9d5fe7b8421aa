// Never DETACH: this fails rather than take someone else's edge with it.
UNWIND $key AS key
MATCH (x:KgaEntity {dataset: $dataset, key: key})
DELETE x
