"""A user's folder: settings, ledger, datasets, registry, results and review queue."""

from postureops.privacy import stop_telemetry

stop_telemetry()
