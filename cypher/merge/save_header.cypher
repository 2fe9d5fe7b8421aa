MERGE (m:KgaMerge {dataset: $header.dataset})
SET m = $header, m.version = randomUUID(), m.written = datetime()
