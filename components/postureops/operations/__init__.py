"""Running unattended: the inbox, drift, when to retrain, and backups."""
