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

install_tools() {
    require "chromium-headless-shell chromium chromium-browser google-chrome" chromium-headless-shell
    require "firefox-esr firefox" firefox-esr
    require npm nodejs npm
    if ! cmp -s package-lock.json node_modules/installed-lock.json; then
        npm ci --no-audit --no-fund >&2
        cp package-lock.json node_modules/installed-lock.json
    fi
}

cd "$root"
# The tests start many interpreters, and free many large arrays: let them reuse bytecode and memory.
unset PYTHONDONTWRITEBYTECODE
export MALLOC_TRIM_THRESHOLD_=500000000 MALLOC_MMAP_THRESHOLD_=500000000
# Two things run at a time from here on, with one thread each: more only makes them fight over the cores.
export OMP_NUM_THREADS=1 MKL_NUM_THREADS=1
beside=
trap 'kill $beside 2>/dev/null || true' EXIT
trap 'exit 130' INT TERM

# apt does one job at a time, so the one that pip may need comes first.
"$(find_python)" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || true
install_tools &
beside=$!
# Most of what pip installs is never imported, so it is left to be compiled on first use.
export PIP_COMPILE=0
install_project tests "[dev]"
wait $beside

export PATH="$venv/bin:$PATH"
# UMAP's first run compiles for two minutes, and numba keeps the result. Any failure shows again below.
PYTEST_ADDOPTS= pytest tests/analysis/test_layout.py -k holds_still >/dev/null 2>&1 &
beside=$!
npm run --silent lint
npm test --silent
ruff check .
ruff format --check .
lint-imports
mypy
wait $beside || true
beside=

pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder "$@"
