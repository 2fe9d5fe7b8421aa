CREATE CONSTRAINT kga_decision IF NOT EXISTS FOR (d:KgaDecision) REQUIRE (d.dataset, d.pair) IS UNIQUE
