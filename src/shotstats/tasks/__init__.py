"""The kinds of task, and how an answer is read out of a reply."""
