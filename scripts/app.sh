#!/bin/sh
# Set up whatever is missing, then open the app. Arguments go to `ordinal-audit app`.
exec "$(dirname -- "$0")/task.sh" app "$@"
