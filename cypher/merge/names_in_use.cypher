CALL db.labels() YIELD label RETURN 'label' AS kind, label AS name
UNION ALL
CALL db.relationshipTypes() YIELD relationshipType RETURN 'edge type' AS kind, relationshipType AS name
