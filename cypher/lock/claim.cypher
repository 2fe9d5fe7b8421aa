// This waits for any transaction that an earlier holder still has open, and shuts out its later ones.
MERGE (l:KgaLock {dataset: $holder})
SET l.token = $token
