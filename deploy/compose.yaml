# Needs EVALHUB_DOMAIN and POSTGRES_PASSWORD (letters and digits), as in a file .env beside this one.
name: evalhub

x-evalhub: &evalhub
  build: ..
  restart: unless-stopped
  init: true
  environment:
    EVALHUB_URL: https://${EVALHUB_DOMAIN:?}
    DATABASE_URL: postgres://evalhub:${POSTGRES_PASSWORD:?}@database/evalhub
    BROKER_URL: redis://broker:6379/0
  # Sharing it spares the workers their own downloads of the models, and gives them one models.toml.
  volumes: [home:/data]
  depends_on:
    database: {condition: service_healthy}
    broker: {condition: service_started}

services:
  web:
    <<: *evalhub
    command: evalhub serve --host 0.0.0.0 --no-workers --no-demo
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
  worker:
    <<: *evalhub
    command: evalhub worker
  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      EVALHUB_DOMAIN: ${EVALHUB_DOMAIN:?}
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: evalhub
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, evalhub]
      interval: 2s
      retries: 30
  broker:
    image: redis:7
    restart: unless-stopped
    # The database knows every job, so the queue need not outlive a restart.
    command: [redis-server, --save, ""]

volumes:
  home:
  database:
  certificates:
