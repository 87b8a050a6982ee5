#!/usr/bin/env bash
# Makes a CUDA toolkit of NVIDIA's packages on PyPI. Its programs are then in FOLDER/bin.
# Usage: install_cuda.sh FOLDER
set -euo pipefail

folder=${1:?usage: $0 FOLDER}
python3 -m venv "$folder/venv"
"$folder/venv/bin/pip" install --quiet --no-deps --upgrade --target "$folder/packages" \
  --requirement "$(dirname "$0")/../tests/programs/cuda/toolkit.txt"
ln -sfn packages/nvidia/cu13/bin "$folder/bin"
cd "$folder/packages/nvidia/cu13"

# nvcc and the linker look for names that are links in a toolkit, and a wheel can hold no link.
ln -s lib lib64
for library in lib/*.so.*; do ln -sf "${library#lib/}" "${library%.so.*}.so"; done

# No package has the stub that `-lcuda` links against. This one has each function that the headers
# declare: the current ones, those for the per-thread default stream, and the superseded ones.
mkdir lib/stubs
for variant in '' -DCUDA_API_PER_THREAD_DEFAULT_STREAM -D__CUDA_API_VERSION_INTERNAL; do
  g++ -E -P -xc $variant -Iinclude include/cudaProfiler.h
done | tr '\n' ' ' | grep -oP '(?<!inline )\bCUresult +\Kcu\w+(?= *\()' | sort -u |
  sed 's|.*|int &(void) { return 34; }  // CUDA_ERROR_STUB_LIBRARY|' |
  g++ -xc -shared -fPIC -Wl,-soname,libcuda.so.1 -o lib/stubs/libcuda.so -
