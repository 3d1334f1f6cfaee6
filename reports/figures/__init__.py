"""Each figure is a function of a result that draws on ``ax`` and returns it."""
