"""Quarto, and the folder that a report is written to."""
