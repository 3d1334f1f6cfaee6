"""Blocks of text, tables and figures, and their terminal, Markdown and LaTeX forms."""
