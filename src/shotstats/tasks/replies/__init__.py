"""Reading an answer out of a model's reply."""
