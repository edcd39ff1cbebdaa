"""What keeps it: the run folder, saved networks, locks, signals and migrations."""
