// The constraints that a merged graph with these labels and types might break. Its ids are always there and unique.
SHOW CONSTRAINTS YIELD name, entityType, labelsOrTypes, properties
WHERE any(own IN labelsOrTypes WHERE own IN $names) AND NOT (entityType = 'NODE' AND properties = ['id'])
RETURN name
