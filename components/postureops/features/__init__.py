"""What the quality model reads: cached measurements, joined with typed rows and labels."""
