"""Rates that are more than one mean: wins, several judgments at once, and strata."""
