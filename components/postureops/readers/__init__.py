"""Users' files as keypoint and quality tables."""
