#!/bin/sh
# Set up whatever is missing, then run every check. Arguments go to pytest.
set -eu
. "$(dirname -- "$0")/setup.sh"

# require "COMMAND..." PACKAGE...: one of the commands must be on the PATH; Debian's packages provide it.
require() {
    names=$1
    shift
    for name in $names; do
        command -v "$name" >/dev/null && return
    done
    apt_install "$@" && return
    echo "The tests need ${names%% *} on the PATH. On Debian: sudo apt-get install $*" >&2
    exit 1
}

install_project tests "[dev]"
require "chromium chromium-browser google-chrome" chromium
require "firefox-esr firefox" firefox-esr
require npm nodejs npm

cd "$root"
if ! cmp -s package-lock.json node_modules/installed-lock.json; then
    npm ci --no-audit --no-fund >&2
    cp package-lock.json node_modules/installed-lock.json
fi

export PATH="$venv/bin:$PATH"
npm run --silent lint
npm test --silent
ruff check .
ruff format --check .
lint-imports
mypy
# The tests start many interpreters, and free many large arrays: let them reuse bytecode and memory.
unset PYTHONDONTWRITEBYTECODE
export MALLOC_TRIM_THRESHOLD_=500000000 MALLOC_MMAP_THRESHOLD_=500000000
# One thread for each of the two workers: more only makes them fight over the cores.
OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder "$@"
