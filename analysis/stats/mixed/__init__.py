"""Mixed models with crossed and nested random intercepts."""
