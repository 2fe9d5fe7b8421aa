MATCH (piece:KgaJournal {dataset: $dataset})
RETURN piece.table AS table, piece.offset AS offset, piece.data AS data
