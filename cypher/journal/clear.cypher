MATCH (piece:KgaJournal {dataset: $dataset})
WITH piece LIMIT $limit
DELETE piece
RETURN count(*) AS deleted
