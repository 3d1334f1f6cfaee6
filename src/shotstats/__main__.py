"""``python -m shotstats``."""

import sys

from shotstats.cli import main

if __name__ == "__main__":
    sys.exit(main())
