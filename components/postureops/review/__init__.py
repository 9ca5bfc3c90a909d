"""Results, the review queue, instructors' answers, and exports."""
