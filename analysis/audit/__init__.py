"""Is the scoring of free-text answers at fault?"""
