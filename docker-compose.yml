# Hyperlens and its Neo4j in containers. See docs/server.md.
services:
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    ports:
      - "127.0.0.1:7474:7474"
      - "127.0.0.1:7687:7687"
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to at least 8 characters}"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_memory_heap_max__size: 4G
      NEO4J_server_memory_pagecache_size: 2G
    volumes:
      - data:/data
    healthcheck:
      test: ["CMD", "wget", "--quiet", "--spider", "http://127.0.0.1:7474"]
      interval: 5s
      timeout: 3s
      retries: 10
      start_period: 60s

  hyperlens:
    build:
      context: .
      args:
        EXTRAS: "${HYPERLENS_EXTRAS:-heic}"
    restart: unless-stopped
    depends_on:
      neo4j:
        condition: service_healthy
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: "${NEO4J_PASSWORD:?set NEO4J_PASSWORD to at least 8 characters}"
      HYPERLENS_API_TOKEN: "${HYPERLENS_API_TOKEN:-}"
      HYPERLENS_READ_TOKEN: "${HYPERLENS_READ_TOKEN:-}"
      HYPERLENS_VISION_MODEL: "${HYPERLENS_VISION_MODEL:-}"
    volumes:
      - home:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    init: true
    stop_grace_period: 60s

volumes:
  data:
  home:
