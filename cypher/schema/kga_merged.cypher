CREATE CONSTRAINT kga_merged IF NOT EXISTS FOR (n:KgaMerged) REQUIRE (n.kga_dataset, n.id) IS UNIQUE
