"""The simulated example cohort."""
