// The SET locks the node before its token is read.
MATCH (l:KgaLock {dataset: $holder})
SET l.fenced = true
WITH l WHERE l.token = $token
DELETE l
