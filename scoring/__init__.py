"""Prompts to raw results: the back ends, and the runner that fills a run folder from them."""
