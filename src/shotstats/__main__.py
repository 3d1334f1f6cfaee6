"""``python -m shotstats``."""

import sys

from shotstats.cli import script

if __name__ == "__main__":
    sys.exit(script())
