# Neo4j with Browser, and kgalign beside it. docs/neo4j.md shows how to use them.
name: kgalign

services:
  neo4j:
    image: neo4j:5.26.30
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?choose a password of 8 characters or more}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      # Browser loads analytics scripts before it has read the setting above.
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; object-src 'none';
        frame-ancestors 'none'; connect-src 'self' ws://127.0.0.1:${BOLT_PORT:-7687} ws://localhost:${BOLT_PORT:-7687}
      NEO4J_server_bolt_advertised__address: 127.0.0.1:${BOLT_PORT:-7687}
    ports:
      - 127.0.0.1:${HTTP_PORT:-7474}:7474
      - 127.0.0.1:${BOLT_PORT:-7687}:7687
    volumes:
      - database:/data
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://localhost:7474"]
      interval: 3s
      retries: 60

  kgalign:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    profiles: [command]
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: ${NEO4J_PASSWORD}
    volumes:
      - ${DATA:-..}:/data:ro
      - runs:/home/kgalign/home
      - cache:/home/kgalign/.cache

volumes:
  database:
  runs:
  cache:
