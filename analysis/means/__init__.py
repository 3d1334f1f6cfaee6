"""Each level on its own: means, counts, strata and judged rates."""
