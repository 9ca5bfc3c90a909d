"""What instructors see and do: their queue, their people's progress, uploads and messages."""
