#!/bin/sh
# Run the tests with every dependency at its lower bound. LOWEST_VENV names a folder to keep them in.
exec "$(dirname -- "$0")/task.sh" lowest "$@"
