#!/usr/bin/env bash
# Checks the format of all C++, CUDA and Python, and runs clang-tidy, ruff and mypy. Any warning is
# an error.
# Usage: lint.sh BUILD_FOLDER JOBS
set -euo pipefail
cd "$(dirname "$0")/.."

# The baseline of the benchmarks must stay as it is, or the ratios would mean something else.
sources() {
  find . -type d \( -name "build*" -o -name ".?*" \) -prune -o \
    -type f -name "$1" ! -path ./tests/bench/native.cpp -print0
}
tool() { command -v "$1-$2" || echo "$1"; }

{ sources '*.h' && sources '*.cpp' && find examples traces/examples -name '*.cu' -print0; } |
  xargs -0 "$(tool clang-format 14)" --dry-run --Werror

venv=$1/lint-venv
if [[ ! -x $venv/bin/ruff || ! -x $venv/bin/mypy || ! -x $venv/bin/pytest ]]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet ruff==0.14.10 mypy==1.19.1 \
    --constraint tests/programs/requirements.txt nanobind numpy pytest
fi
# The scripts beside compiled traces must keep their line numbers.
python_files() { { sources '*.py' && sources '*.pyi'; } | grep -zv '^./traces/'; }
python_files | xargs -0 "$venv/bin/ruff" check --quiet --no-cache
python_files | xargs -0 "$venv/bin/ruff" format --check --quiet --no-cache
python_files | grep -zv '^./tests/' | xargs -0 "$venv/bin/mypy" --cache-dir "$venv/cache"

# clang-tidy cannot read what GCC precompiles, and needs the command for the Python extension.
cmake -S . -B "$1" --log-level=WARNING -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DGPUSIM_MERGE_SOURCES=ON \
  -DGPUSIM_PYTHON=ON -DPython_EXECUTABLE="$(realpath -s "$venv/bin/python")"
sed -Ei 's/ -m(move|store)-max=[0-9]+//g' "$1/compile_commands.json"  # Only GCC knows these.
# It takes each folder as the build merges it, and then whatever is in no such file.
mapfile -t merged < <(sed -nE 's|^ *"file": "(.*/merged/[^/]*)",?$|\1|p' "$1/compile_commands.json" | sort -u)
unmerged() { sources '*.cpp' | grep -zvxFf <(sed -E 's|[^"]*"([^"]*)".*|./\1|' "${merged[@]}"); }
{ printf '%s\0' "${merged[@]}" && unmerged; } |
  xargs -0 -n 1 -P "$2" "$(tool clang-tidy 22)" --quiet --config-file=.clang-tidy -p "$1" 2>&1 |
  sed '/^[0-9]* warnings\? generated\.$/d'
