# Sourced by app.sh and test.sh: puts the project in .venv, and again whenever pyproject.toml changes.

root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
venv="$root/.venv"

find_python() {
    for python in ${PYTHON:-python3 python3.13 python3.12 python3.11 python}; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    echo "Ordinal Audit needs Python 3.11 or newer. Install it, or name it in the PYTHON variable." >&2
    return 1
}

# apt_install PACKAGE...: succeeds only for root on Debian and its relatives.
apt_install() {
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null &&
        apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

# install_project NAME [EXTRAS]: NAME labels the copy of pyproject.toml that shows what was installed.
install_project() {
    stamp="$venv/installed-for-$1.toml"
    cmp -s "$root/pyproject.toml" "$stamp" && return
    if [ ! -x "$venv/bin/pip" ]; then
        python=$(find_python)
        "$python" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || true
        "$python" -m venv "$venv"
    fi
    echo "Installing into $venv. The first time takes a few minutes, mostly for PyTorch." >&2
    "$venv/bin/python" -m pip install --disable-pip-version-check --editable "$root${2:-}" >&2
    cp "$root/pyproject.toml" "$stamp"
}
