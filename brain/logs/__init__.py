"""What a run writes for people to read: its two tables, and the time that it has taken."""
