"""Row checks, on Great Expectations."""

from postureops.privacy import stop_telemetry

stop_telemetry()
