"""MSBN-SPose: posture classes from five Bayesian branches and readable rules."""
