CREATE CONSTRAINT kga_relation IF NOT EXISTS FOR (r:KgaRelation) REQUIRE (r.dataset, r.key) IS UNIQUE
