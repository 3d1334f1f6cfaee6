"""Tables to results. Nothing here reads a file, prints or plots."""
