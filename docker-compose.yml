# docs/hosting.md explains this file.
x-markbound: &markbound
  build: .
  # These override the files below, even when empty, so nothing that an admin sets belongs here.
  environment:
    DATABASE_URL: postgresql://markbound@db/markbound
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a database password}
    # The replicas publish no port, so requests reach them only through the proxy.
    MARKBOUND_TRUSTED_PROXIES: &subnet ${SUBNET:-172.29.84.0/24}
  env_file: [{path: .env, required: false}, {path: markbound.env, required: false}]
  # For the list of erasures.
  volumes: ["data:/data"]
  depends_on:
    db: {condition: service_healthy}
  stop_grace_period: 30s
  restart: unless-stopped

services:
  proxy:
    image: caddy:2
    ports: ["${LISTEN:-127.0.0.1:8000}:8000"]
    environment:
      OUTER_PROXIES: ${OUTER_PROXIES:-127.0.0.1}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro"]
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8000/healthz"]
      interval: 10s
    depends_on:
      web: {condition: service_healthy}
    restart: unless-stopped

  web:
    <<: *markbound
    command: ["serve", "--host", "0.0.0.0", "--no-jobs"]
    deploy: {replicas: 2}

  worker:
    <<: *markbound
    command: ["worker"]
    deploy: {replicas: 2}
    # It has no port to ask. The others take over from one that falls silent.
    healthcheck: {disable: true}

  db:
    image: postgres:17
    command: ["postgres", "-c", "max_connections=400", "-c", "shared_buffers=512MB"]
    shm_size: 512mb
    environment:
      POSTGRES_USER: markbound
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a database password}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "markbound"]
      interval: 5s
      retries: 20
    restart: unless-stopped

networks:
  default:
    ipam:
      config: [{subnet: *subnet}]

volumes:
  data:
  database:
