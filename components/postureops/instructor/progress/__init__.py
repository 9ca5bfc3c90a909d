"""How each person and each group is doing."""
