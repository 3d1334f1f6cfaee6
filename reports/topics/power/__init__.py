"""Plans for the next study: their rows, sentences, tables and figure."""
