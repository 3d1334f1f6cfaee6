"""The run folder: its plan, stored scores and manifest, and their join into a table."""
