# Prefect's and MLflow's UIs on the host's loopback, for an engineer's SSH tunnel:
#   docker compose -f compose.yaml -f compose.admin.yaml up -d
services:
  prefect:
    networks: [inside, outside]
    ports: ["127.0.0.1:4200:4200"]
  mlflow:
    networks: [inside, outside]
    ports: ["127.0.0.1:5000:5000"]
