# Fill in .env from env.example, then `docker compose up -d --build`. Only the proxy has open ports.
name: postureops

x-quiet: &quiet
  DO_NOT_TRACK: "1"
  MLFLOW_DISABLE_TELEMETRY: "true"
  MLFLOW_MODEL_CATALOG_URI: ""
  PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
  PREFECT_SERVER_ANALYTICS_ENABLED: "false"
  AWS_EC2_METADATA_DISABLED: "true"

x-store: &store
  AWS_ACCESS_KEY_ID: postureops
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?set it in .env}
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1

x-prefect: &prefect
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_API_AUTH_STRING: postureops:${PREFECT_PASSWORD:?set it in .env}

x-settings: &settings
  <<: [*quiet, *store, *prefect]
  TZ: ${POSTUREOPS_TIMEZONE:?set it in .env}
  POSTUREOPS_WORKSPACE: /workspace
  POSTUREOPS_LEDGER: postgresql+psycopg://postureops:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/postureops
  POSTUREOPS_MLFLOW: http://mlflow:5000
  POSTUREOPS_DASK: tcp://dask:8786
  POSTUREOPS_REMOTE: s3://postureops/data
  POSTUREOPS_RETRAIN_DEPLOYMENT: retrain/postureops
  POSTUREOPS_WEB_URL: https://${POSTUREOPS_DOMAIN:?set it in .env}
  POSTUREOPS_SMTP_PASSWORD: ${POSTUREOPS_SMTP_PASSWORD:-}

x-service: &service
  restart: unless-stopped
  networks: [inside]
  security_opt: ["no-new-privileges:true"]

x-ours: &ours
  <<: *service
  image: postureops:cpu
  pull_policy: never
  init: true

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 2m

x-worker: &worker
  <<: *ours
  networks: [inside, outside] # for email and webhooks
  environment: *settings
  volumes: ["workspace:/workspace"]
  depends_on:
    setup: {condition: service_completed_successfully}
    dask-worker: {condition: service_healthy}
  healthcheck:
    <<: *health
    test: [CMD, python, -c, "import httpx; httpx.get('http://localhost:8080/health').raise_for_status()"]

services:
  postgres:
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: postureops
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data", "./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro"]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postureops]

  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    # Its master, volume and filer ask for no password, so they stay on the container's loopback.
    command: server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0 -s3 -s3.ip.bind=0.0.0.0 -s3.port=8333 -s3.port.iceberg=0
    environment: *store
    volumes: ["s3:/data"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  prefect:
    <<: *ours
    build: {context: .., dockerfile: infra/Dockerfile, target: cpu, args: {TORCH_INDEX: "${TORCH_INDEX:-}"}}
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      <<: *quiet
      PREFECT_SERVER_API_AUTH_STRING: postureops:${PREFECT_PASSWORD:?set it in .env}
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://postureops:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/prefect
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/postureops/ui
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://localhost:4200/api/health').raise_for_status()"]

  mlflow:
    <<: *ours
    command: mlflow server --host 0.0.0.0 --port 5000 --workers 1 --artifacts-destination s3://postureops/mlflow --allowed-hosts mlflow:5000,localhost:5000,127.0.0.1:5000
    environment:
      <<: [*quiet, *store]
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg://postureops:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/mlflow
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    depends_on:
      prefect: {condition: service_started} # which builds the image
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://localhost:5000/health').raise_for_status()"]

  dask:
    <<: *ours
    command: dask scheduler --host 0.0.0.0 --port 8786 --no-dashboard --dashboard-address localhost:8787
    depends_on:
      prefect: {condition: service_started}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://localhost:8787/health').raise_for_status()"]

  dask-worker: # more with `--scale dask-worker=4`
    <<: *ours
    command: dask worker tcp://dask:8786 --nthreads 1 --no-dashboard --dashboard-address localhost:8788
    environment:
      <<: [*quiet, *prefect]
    depends_on:
      dask: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://localhost:8788/health').raise_for_status()"]

  setup:
    <<: *ours
    restart: "no"
    command: sh setup.sh
    environment:
      <<: *settings
      POSTUREOPS_CRON: ${POSTUREOPS_CRON:-0 18 * * *}
      POSTUREOPS_TRAINING_POOL: ${POSTUREOPS_TRAINING_POOL:-postureops-cpu}
    volumes: ["workspace:/workspace"]
    depends_on:
      prefect: {condition: service_healthy}
      mlflow: {condition: service_healthy}

  worker:
    <<: *worker
    command: prefect worker start --pool postureops-cpu --with-healthcheck

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    image: postureops:cuda
    build: {context: .., dockerfile: infra/Dockerfile, target: cuda}
    command: prefect worker start --pool postureops-gpu --limit 1 --with-healthcheck
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  web:
    <<: *worker
    command: postureops up --only web
    environment:
      <<: *settings
      POSTUREOPS_WEB_HOST: 0.0.0.0
      FORWARDED_ALLOW_IPS: "*" # only the proxy and our own services can reach it
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://localhost:8000/health').raise_for_status()"]

  proxy:
    <<: *service
    image: caddy:2.11
    networks: [inside, outside]
    ports: ["80:80", "443:443"]
    environment:
      POSTUREOPS_DOMAIN: ${POSTUREOPS_DOMAIN:?set it in .env}
      POSTUREOPS_TLS: ${POSTUREOPS_TLS:?set it in .env}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "caddy:/data"]
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080"]

networks:
  inside: {internal: true}
  outside: {}

volumes: {caddy: {}, postgres: {}, s3: {}, workspace: {}}
