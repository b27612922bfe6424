# Traefik in front of an MCP server. UPSTREAMS is the host:port of each replica, with spaces between them.
# This is dynamic configuration:
#   traefik --entryPoints.web.address=:8080 --providers.file.filename=/etc/traefik/mcp.yaml
http:
  routers:
    mcp:
      # Attach no buffering middleware: it holds a stream back until its end.
      rule: PathPrefix(`/`)
      service: mcp

  services:
    mcp:
      # Traefik's affinity needs a cookie, which MCP clients do not keep, and it cannot learn which replica holds an
      # Mcp-Session-Id. Several replicas therefore need a server with no sessions (2026-07-28 has none), or one that
      # shares them.
      loadBalancer:
        # The server's Host allowlist needs the name as the client sent it.
        passHostHeader: true
        serversTransport: mcp
        servers:
          # {{ range env "UPSTREAMS" | splitList " " }}
          - url: "http://{{ . }}"
          # {{ end }}

  serversTransports:
    mcp:
      forwardingTimeouts:
        # Drop an idle connection before the server does (Node and uvicorn: 5 s), or a POST may meet a closing one.
        idleConnTimeout: 2s
