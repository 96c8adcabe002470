#!/bin/sh
# Set up whatever is missing, then run every check. Arguments go to pytest.
set -eu
. "$(dirname -- "$0")/setup.sh"

install_project tests "[dev]"
if ! command -v chromium >/dev/null && ! apt_install chromium; then
    echo "The browser tests need chromium on the PATH. On Debian: sudo apt-get install chromium" >&2
    exit 1
fi

cd "$root"
export PATH="$venv/bin:$PATH"
ruff check .
ruff format --check .
lint-imports
mypy
# One thread for each of the two workers: more only makes them fight over the cores.
OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 pytest --numprocesses 2 --dist loadfile "$@"
