"""Arrays in, small results out. Nothing here knows of prompts."""
