// The entities of any graph that have one of these ids, with their values. Some come with their facts and neighbours.
UNWIND $spans AS span
MATCH (e:KgaEntity {dataset: $dataset}) WHERE span[0] <= e.key <= span[1] AND e.id IN $ids
RETURN e.graph AS graph, e.id AS id, e.name AS name,
       coalesce(e.attributes, []) AS attributes, coalesce(e.values, []) AS values,
       COLLECT {
         WITH e WHERE e.id IN $with_facts
         MATCH (e)-[f:FACT {kgalign: true}]-(other) WHERE f.origin IS NULL
         MATCH (r:KgaRelation {dataset: $dataset, key: f.relation})
         RETURN [startNode(f).id, r.id, endNode(f).id, other.id, other.name]
       } AS facts
