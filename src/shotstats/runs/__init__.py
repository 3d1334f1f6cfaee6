"""The run folder: its schedule, stored scores and manifest, and their join into a table."""
