"""Stored data: dataset versions, Parquet files, DVC, and the sealed split."""

from postureops.privacy import stop_telemetry

stop_telemetry()
