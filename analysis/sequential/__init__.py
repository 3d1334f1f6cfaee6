"""Deciding as the data come in: what a look costs, when to stop, and what to score next."""
