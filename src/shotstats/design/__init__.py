"""What a study is made of: its factors, its reserved columns, and notes on it."""
