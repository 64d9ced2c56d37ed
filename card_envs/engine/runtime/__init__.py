"""Running a batch of tables."""
