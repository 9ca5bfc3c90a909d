"""What the instructor's pages show and do."""
