"""The study file, and the draws, prompts and plan that follow from it."""
