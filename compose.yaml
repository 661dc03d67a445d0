# Two replicas, two workers, PostgreSQL and two OpenSearch nodes, on one host. See docs/cluster.md.
name: sourcebook

x-sourcebook: &sourcebook
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 45s
  environment:
    SOURCEBOOK_DATABASE_URL: postgresql://sourcebook:${POSTGRES_PASSWORD:?see docs/cluster.md}@postgres/sourcebook
    SOURCEBOOK_OPENSEARCH_URL: http://search-1:9200,http://search-2:9200
    SOURCEBOOK_JOB_KEY: ${JOB_KEY:?see docs/cluster.md}
  depends_on:
    postgres: { condition: service_healthy }
    search-1: { condition: service_healthy }
    search-2: { condition: service_healthy }
  deploy:
    replicas: 2

x-search: &search
  image: opensearchproject/opensearch:3
  restart: unless-stopped
  ulimits:
    nofile: 65536
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://localhost:9200/_cluster/health"]
    interval: 10s
    start_period: 2m

x-search-environment: &search-environment
  discovery.seed_hosts: search-1
  cluster.initial_cluster_manager_nodes: search-1
  OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
  # Without passwords, so their ports must stay unpublished.
  DISABLE_SECURITY_PLUGIN: "true"
  DISABLE_INSTALL_DEMO_CONFIG: "true"

services:
  server:
    <<: *sourcebook
    command: [serve, --host, 0.0.0.0, --no-jobs]
    ports: ["127.0.0.1:8080-8081:8080"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://localhost:8080/healthz')"]

  worker:
    <<: *sourcebook
    command: [worker]

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    command: [postgres, -c, shared_buffers=1GB, -c, maintenance_work_mem=1GB]
    # A parallel build of a vector index keeps `maintenance_work_mem` there.
    shm_size: 2gb
    environment:
      POSTGRES_USER: sourcebook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/cluster.md}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sourcebook]
      interval: 5s
      start_period: 1m

  search-1:
    <<: *search
    environment:
      <<: *search-environment
      node.name: search-1
    volumes: ["search-1:/usr/share/opensearch/data"]

  search-2:
    <<: *search
    environment:
      <<: *search-environment
      node.name: search-2
      node.roles: data
    volumes: ["search-2:/usr/share/opensearch/data"]

volumes:
  postgres:
  search-1:
  search-2:
