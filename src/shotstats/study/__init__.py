"""The study file, and the draws, prompts and schedule that follow from it."""
