"""Metrics that score one free-text answer."""
