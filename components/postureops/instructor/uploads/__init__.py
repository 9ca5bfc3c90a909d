"""Files that instructors upload, and what they say about each."""
