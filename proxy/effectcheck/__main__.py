"""`python -m effectcheck`, for where the command is not on PATH."""

import sys

from effectcheck_launcher import main

sys.exit(main())
