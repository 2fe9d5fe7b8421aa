// Edges that touch a dataset's nodes and that kgalign did not make. Its own are marked, and stay within the dataset.
MATCH (x:KgaEntity|KgaRelation|KgaRun|KgaDecision|KgaDataset {dataset: $dataset})-[edge]-(y)
WHERE edge.kgalign IS NULL OR NOT coalesce(y.dataset = $dataset, false)
RETURN type(edge) AS type, count(DISTINCT edge) AS edges
ORDER BY type
