#!/bin/sh
# Make the virtual environment VENV, or check the one that is there. Usage: make_venv.sh VENV [PYTHON]
set -eu
venv=$1 python=${2:-}
refuse() { echo "$*" >&2; exit 2; }
describe() { "$1" -I -c 'import sys; print("Python %d.%d from" % sys.version_info[:2], sys.base_prefix)'; }
start_again="Remove it with: rm -r $venv"

if [ -e "$venv/pyvenv.cfg" ]; then
    has=$(describe "$venv/bin/python" 2>/dev/null) || refuse "The Python that made $venv is gone. $start_again"
    if [ -n "$python" ]; then
        wanted=$(describe "$python") || refuse "PYTHON=$python does not run."
        [ "$has" = "$wanted" ] ||
            refuse "$venv has $has, but PYTHON=$python is $wanted. $start_again, or keep both with VENV=FOLDER."
    fi
    [ -e "$venv/bin/pip" ] || "$venv/bin/python" -I -m ensurepip --default-pip
    exit
fi

python=${python:-python3}
set -- $(sh "$(dirname "$0")/python_range.sh")
"$python" -I -c "import sys; sys.exit(not (3, ${1#3.}) <= sys.version_info[:2] <= (3, ${2#3.}))" ||
    refuse "Python $1 to $2 is needed. Choose one as in: make demo PYTHON=python$2"
"$python" -I -m venv "$venv"
