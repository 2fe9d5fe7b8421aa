MATCH (n:$($label)) WHERE n[$key] IS NOT NULL
RETURN elementId(n) AS node, n[$key] AS key
