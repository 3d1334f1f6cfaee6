"""Differences between levels, and their verdicts."""
