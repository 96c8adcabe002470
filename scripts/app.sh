#!/bin/sh
# Set up whatever is missing, then open the app. Arguments go to `ordinal-audit app`.
set -eu
. "$(dirname -- "$0")/setup.sh"

install_project app
exec "$venv/bin/ordinal-audit" app "$@"
