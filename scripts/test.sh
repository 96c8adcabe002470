#!/bin/sh
# Set up whatever is missing, then run every check. Arguments go to pytest.
exec "$(dirname -- "$0")/task.sh" test "$@"
