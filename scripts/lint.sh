#!/usr/bin/env bash
# Checks the format of all C++ and CUDA, and runs clang-tidy on all C++. Any warning is an error.
# Usage: lint.sh BUILD_FOLDER JOBS
set -euo pipefail
cd "$(dirname "$0")/.."

# The baseline of the benchmarks must stay as it is, or the ratios would mean something else.
sources() {
  find . -type d \( -name "build*" -o -name ".?*" \) -prune -o \
    -type f -name "$1" ! -path ./tests/bench/native.cpp -print0
}
tool() { command -v "$1-14" || echo "$1"; }

{ sources '*.h' && sources '*.cpp' && find traces/examples -name '*.cu' -print0; } |
  xargs -0 "$(tool clang-format)" --dry-run --Werror

sources '*.cpp' | xargs -0 -n 1 -P "$2" "$(tool clang-tidy)" --quiet -p "$1" 2>&1 |
  sed '/^[0-9]* warnings\? generated\.$/d'
