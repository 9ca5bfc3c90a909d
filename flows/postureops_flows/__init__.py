"""Everything that runs the library: Prefect flows and the command line."""

from postureops.privacy import stop_telemetry

stop_telemetry()
