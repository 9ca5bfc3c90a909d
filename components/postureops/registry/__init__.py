"""Model versions, which of them is champion, and their copies in MLflow."""

from postureops.privacy import stop_telemetry

stop_telemetry()
