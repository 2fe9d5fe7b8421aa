MATCH (n) WHERE NOT n:KgaEntity|KgaRelation|KgaDataset|KgaRun|KgaDecision|KgaLock|KgaJournal|KgaMerged|KgaMerge
RETURN 1 AS found LIMIT 1
