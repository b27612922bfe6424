# docker compose run --rm conformance [ARGS]         the bundled fixture and client
# docker compose run --rm conformance-proxy [ARGS]   the fixture, direct and through a proxy
#
# MCP_TESTBED_PROXY chooses that proxy: nginx (the default), caddy or traefik.
# ARGS go to the CLI. Every run rebuilds what has changed, so it always tests the source as it is.

x-build: &build
  context: .
  args:
    NODE_IMAGE: ${NODE_IMAGE:-node:24-slim}

x-runner: &runner
  build: { <<: *build, target: runner }
  pull_policy: build
  profiles: [run] # `docker compose up` starts the fixture alone
  init: true
  volumes: [".:/workspace"] # for results/, and for any file that ARGS name

services:
  fixture:
    build: { <<: *build, target: fixture }
    pull_policy: build
    environment:
      ALLOWED_HOSTS: fixture,proxy,localhost,127.0.0.1,[::1]

  conformance:
    <<: *runner
    depends_on: [fixture]
    environment:
      MCP_TESTBED_FIXTURE_URL: http://fixture:3000/mcp

  proxy:
    build:
      context: .
      target: proxy
      args:
        PROXY: ${MCP_TESTBED_PROXY:-nginx}
        NGINX_IMAGE: ${NGINX_IMAGE:-nginx:1.30}
        CADDY_IMAGE: ${CADDY_IMAGE:-caddy:2.11}
        TRAEFIK_IMAGE: ${TRAEFIK_IMAGE:-traefik:v3.7}
    pull_policy: build
    profiles: [run]
    depends_on:
      fixture: { condition: service_started, restart: true }
    environment:
      UPSTREAM: fixture:3000
      UPSTREAMS: fixture:3000

  conformance-proxy:
    <<: *runner
    depends_on: [proxy]
    environment:
      MCP_TESTBED_FIXTURE_URL: http://fixture:3000/mcp
      MCP_TESTBED_PROXY_URL: http://proxy:8080/mcp
      MCP_TESTBED_PROXY: ${MCP_TESTBED_PROXY:-nginx}

networks:
  default:
    internal: true
