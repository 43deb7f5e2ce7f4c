"""`python -m mohboa` is the `mohboa` command."""

import sys

from mohboa.cli import main

if __name__ == "__main__":
    sys.exit(main())
