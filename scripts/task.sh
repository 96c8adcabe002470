#!/bin/sh
# Find a Python that is new enough, and give it a task of tasks.py.
for python in ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11 python; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        exec "$python" "$(dirname -- "$0")/tasks.py" "$@"
    fi
    [ -z "${PYTHON:-}" ] || break
done
echo "Ordinal Audit needs Python 3.11 or newer. Install it, or name it in the PYTHON variable." >&2
exit 1
