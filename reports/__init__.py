"""Results to sentences, figures and Quarto pages. Nothing here estimates."""
