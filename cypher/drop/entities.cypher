// Never DETACH: this fails rather than take someone else's edge with it.
MATCH (e:KgaEntity {dataset: $dataset}) WHERE $low <= e.key < $high
DELETE e
