"""`python -m core.cli`, which is how torchrun starts the command."""

import sys

from core.cli import main

sys.exit(main())
