UNWIND range(0, size($table) - 1) AS n
CREATE (:KgaJournal {dataset: $dataset, table: $table[n], offset: $offset[n], data: $data[n]})
