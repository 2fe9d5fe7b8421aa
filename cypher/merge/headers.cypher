MATCH (m:KgaMerge)
RETURN properties(m) AS header
