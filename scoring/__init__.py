"""Text to raw scores. The only package that imports torch."""
