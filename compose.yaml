# docker compose up -d                     the bot and Ollama
# docker compose --profile searxng up -d   the same, with SearXNG
# docker compose --profile cluster up -d   a gateway, workers, PostgreSQL, SearXNG and Ollama
# See docs/deploy.md.
name: threadwright

x-environment: &environment
  DATA_DIR: /data
  OLLAMA_HOST: http://ollama:11434
  PORT: "8080"

x-bot: &bot
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  environment: *environment
  volumes:
    - data:/data
    # - ./threadwright.json:/app/threadwright.json:ro
  cap_drop: [ALL]
  security_opt:
    - no-new-privileges=true
    # Bubblewrap needs these three, and each loosens the container: see docs/sandbox.md.
    # - seccomp=unconfined
    # - systempaths=unconfined
    # - apparmor=unconfined
  depends_on:
    ollama: { condition: service_healthy }

x-cluster: &cluster
  <<: *bot
  profiles: [cluster]
  environment:
    <<: *environment
    DATABASE_URL: postgres://threadwright:${POSTGRES_PASSWORD:-}@postgres/threadwright
    SEARXNG_URL: http://searxng:8080
  depends_on:
    ollama: { condition: service_healthy }
    postgres: { condition: service_healthy }

services:
  # It pulls the model into Ollama when it starts.
  bot:
    <<: *bot
    # "" stands for no profile, so a cluster runs without this service.
    profiles: ["", searxng]
    ports: ["127.0.0.1:8080:8080"]

  ollama:
    image: ollama/ollama
    restart: unless-stopped
    volumes: ["models:/root/.ollama"]
    # gpus: all
    healthcheck:
      test: [CMD, ollama, list]
      interval: 10s

  searxng:
    image: searxng/searxng
    profiles: [searxng, cluster]
    restart: unless-stopped
    volumes: ["./deploy/searxng.yml:/etc/searxng/settings.yml:ro"]

  gateway:
    <<: *cluster
    command: [start, --role, gateway]
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *cluster
    command: [start, --role, worker]
    deploy:
      replicas: 3

  postgres:
    image: postgres:17
    profiles: [cluster]
    restart: unless-stopped
    environment:
      POSTGRES_USER: threadwright
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=threadwright]
      interval: 5s

volumes:
  data:
  database:
  models:
