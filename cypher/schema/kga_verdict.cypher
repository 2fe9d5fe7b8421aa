CREATE CONSTRAINT kga_verdict IF NOT EXISTS FOR (v:KgaVerdict) REQUIRE (v.dataset, v.pair) IS UNIQUE
