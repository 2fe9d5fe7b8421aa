CREATE CONSTRAINT kga_entity IF NOT EXISTS FOR (e:KgaEntity) REQUIRE (e.dataset, e.key) IS UNIQUE
