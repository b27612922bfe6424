# Base images are arguments, for teams that pull from a mirror.
ARG NODE_IMAGE=node:24-slim
ARG NGINX_IMAGE=nginx:1.30
ARG CADDY_IMAGE=caddy:2.11
ARG TRAEFIK_IMAGE=traefik:v3.7
# Which of the three the `proxy` stage is.
ARG PROXY=nginx

# Bundles everything into dist/. The bundles are plain JavaScript, so one build serves every platform.
FROM --platform=$BUILDPLATFORM ${NODE_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The suites' V8 code caches are optional, and fit only the build's Node version and platform.
RUN npm run --silent build && rm -f dist/suite/*/*.cache

# deployment/docker/image-builder.ts also builds the next two stages from an installed package, with no BuildKit.
# They may therefore copy only files that the package contains.

FROM ${NODE_IMAGE} AS fixture
COPY --from=build /src/dist/fixture-server.mjs /src/dist/THIRD-PARTY-LICENSES.txt /opt/mcp-testbed/dist/
ENV HOST=0.0.0.0 PORT=3000
USER node
EXPOSE 3000
ENTRYPOINT ["node", "/opt/mcp-testbed/dist/fixture-server.mjs"]

FROM ${NODE_IMAGE} AS runner
COPY --from=build /src/dist /opt/mcp-testbed/dist
# The `image` command reads these.
COPY --from=build /src/proxy /opt/mcp-testbed/proxy
COPY --from=build /src/Dockerfile /opt/mcp-testbed/
ENV PATH=/opt/mcp-testbed/dist:$PATH
WORKDIR /workspace
# Starts as root only to become the owner of /workspace, so that the results belong to whoever mounted it.
ENTRYPOINT ["node", "/opt/mcp-testbed/dist/entrypoint.mjs"]

FROM ${NGINX_IMAGE} AS proxy-nginx
COPY proxy/nginx.conf /etc/nginx/templates/default.conf.template

FROM ${CADDY_IMAGE} AS proxy-caddy
COPY proxy/Caddyfile /etc/caddy/Caddyfile

FROM ${TRAEFIK_IMAGE} AS proxy-traefik
COPY proxy/traefik.yaml /etc/traefik/mcp.yaml
CMD ["--entryPoints.web.address=:8080", "--providers.file.filename=/etc/traefik/mcp.yaml", "--global.checkNewVersion=false"]

FROM proxy-${PROXY} AS proxy
EXPOSE 8080
