"""How large the next study must be, for the very test that `compare` runs."""
