"""Cells to the long table."""
