"""One module a topic: each turns its result into rows and blocks."""
