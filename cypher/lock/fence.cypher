// The first SET locks the node, so what is read after it holds until the transaction ends.
MATCH (l:KgaLock {dataset: $holder})
SET l.fenced = true
WITH l WHERE l.token = $token
WITH l, l.work = $work AS done
SET l.work = $work
RETURN done
