// The node is kept from one writeback to the next, as a user's edge may touch it.
MERGE (run:KgaRun {dataset: $dataset})
SET run += $properties, run.written = datetime()
