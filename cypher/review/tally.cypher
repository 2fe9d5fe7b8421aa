// How many decisions and verdicts there are, and the latest moment of each. Any change to them changes this.
CALL () {
  MATCH (d:KgaDecision {dataset: $dataset}) WHERE d.pair IS NOT NULL
  RETURN [count(d), coalesce(max(d.at).epochMillis, 0)] AS decisions
}
CALL () {
  MATCH (v:KgaVerdict {dataset: $dataset}) WHERE v.pair IS NOT NULL
  RETURN [count(v), coalesce(max(v.at).epochMillis, 0)] AS verdicts
}
RETURN decisions, verdicts
