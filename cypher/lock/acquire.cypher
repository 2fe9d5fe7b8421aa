// Never committed. While its transaction is open, the same statement in any other waits.
MERGE (:KgaLock {dataset: $dataset})
