# A stack as a team would write it: a Python SDK server, Redis, and an nginx that strips the prefix /orders.
services:
  orders:
    build: .
    image: ${STACK_NAME}-orders:dev
    container_name: ${STACK_NAME}-orders
    env_file: orders.env
    restart: unless-stopped
    networks: [frontend, backend]
    depends_on:
      redis: { condition: service_healthy }

  redis:
    image: redis:8
    container_name: ${STACK_NAME}-redis
    networks: [backend]
    volumes: ["data:/data"]
    healthcheck: { test: [CMD, redis-cli, ping], interval: 500ms, retries: 100 }

  ingress:
    image: nginx:1.30
    profiles: [ingress]
    depends_on: [orders]
    networks: [frontend]
    ports: ["127.0.0.1:${INGRESS_PORT}:8080"]
    volumes: ["./ingress.conf:/etc/nginx/conf.d/default.conf:ro"]

networks:
  frontend:
  backend: { internal: true }

volumes:
  data: { name: "${STACK_NAME}-data" }
