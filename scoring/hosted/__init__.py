"""Models that only reply: chat-completions servers, and Python functions."""
