"""What auditors ask: where a result came from, whether anything changed, and erasure."""
