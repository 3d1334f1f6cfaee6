"""A judge's scores, of which a random part was checked against trusted ones."""
