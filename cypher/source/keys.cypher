MATCH (n:$($label)) WHERE NOT n:KgaMerged AND n[$key] IS NOT NULL
RETURN elementId(n) AS node, n[$key] AS key
