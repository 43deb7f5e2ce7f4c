"""`python -m bism` is the `bism` command."""

import sys

from bism.cli import main

if __name__ == "__main__":
    sys.exit(main())
