# Shortcuts around CMake. Each installs the Debian or Ubuntu packages that it lacks.
#
#   make                build/gpusim and build/gpusim-hwcheck
#   make demo           run a compiled kernel
#   make test           the C++ tests; GPUSIM_CORPUS="DIR..." adds the traces under those folders
#   make test-programs  CUDA programs, the Python package and Triton; installs torch, CUTLASS and nvcc
#   make test-install   each way of installing gpusim, outside the checkout
#   make test-sanitized the C++ tests under ASan and UBSan, and the threaded ones under TSan
#   make bench          speed and memory, beside their targets
#   make lint           clang-format, clang-tidy, ruff and mypy
#   make cuda           if no nvcc is on PATH, a CUDA toolkit from PyPI, which the other targets use

BUILD ?= build
JOBS ?= $(shell nproc)
WERROR ?= OFF
GPUSIM_CORPUS ?=
VENV ?= $(abspath $(BUILD))/venv
CUDA_FOLDER := $(abspath $(BUILD))/cuda
DEMO := traces/examples/tile_matmul/trace.toml

empty :=
corpus_list := $(subst $(empty) $(empty),;,$(abspath $(GPUSIM_CORPUS)))

# The variable picks the generator for a new build folder, and leaves an existing one alone.
configure = CMAKE_GENERATOR=$$(command -v ninja >/dev/null && echo Ninja || echo 'Unix Makefiles') \
  cmake -S . -B $(BUILD) --log-level=WARNING -DGPUSIM_WERROR=$(WERROR) -DGPUSIM_CORPUS='$(corpus_list)'
compile = cmake --build $(BUILD) --parallel $(JOBS) --target
with_clang = cmake -S . -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-22
ctest = ctest --parallel $(JOBS) --output-on-failure --no-tests=error --test-dir

.PHONY: all demo test test-programs test-install test-sanitized bench lint cuda clean
.NOTPARALLEL:

all:
	@scripts/setup.sh build
	@$(configure)
	@$(compile) all

demo:
	@scripts/setup.sh build
	@$(configure)
	@$(compile) gpusim
	@sed -n 's/^about = //p' $(DEMO)
	$(BUILD)/gpusim run $(DEMO)

test:
	@scripts/setup.sh test
	@$(configure)
	@$(compile) tests
	$(ctest) $(BUILD)

test-programs: cuda
	@scripts/setup.sh python
	@scripts/setup.sh test
	@test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --no-compile --requirement tests/programs/requirements.txt
	@$(configure) -DGPUSIM_PYTHON=ON -DPython_EXECUTABLE=$(VENV)/bin/python
	@$(compile) all stand_in_rocm7
	GPUSIM_BUILD=$(BUILD) $(VENV)/bin/pytest -p no:cacheprovider -ra --numprocesses $(JOBS) \
	  --dist loadfile tests/programs

# With the same flags as this build, pip's builds come out of ccache.
test-install: all
	@scripts/setup.sh python
	CMAKE_ARGS=-DGPUSIM_WERROR=$(WERROR) scripts/check_install.py --build $(BUILD)

# The first folder and its flags are those of scripts/fuzz.py, so that one build serves both. It
# leaves out the tests that only call an assembler, and the long ones that run no further code. The
# second is unoptimised, to compile quickly.
test-sanitized:
	@scripts/setup.sh lint
	$(with_clang) -B $(BUILD)/fuzz -DGPUSIM_SANITIZE=address,undefined,fuzzer-no-link
	cmake --build $(BUILD)/fuzz --parallel $(JOBS) --target tests gpusim-fuzz
	GTEST_FILTER='-*Famil*.Assemble*:*Blackwell.Assemble*:Litmus.FailsOnly*:WeakOutcomes.*None*' GPUSIM_CASES=2 \
	  $(ctest) $(BUILD)/fuzz --exclude-regex 'package|replay'
	$(with_clang) -B $(BUILD)/tsan -DGPUSIM_SANITIZE=thread -DCMAKE_BUILD_TYPE=None
	cmake --build $(BUILD)/tsan --parallel $(JOBS) --target threaded_tests
	$(ctest) $(BUILD)/tsan --label-regex threaded

# The twins of the kernels are plain scalar C++, built as tests/bench/native.cpp is.
$(BUILD)/gpusim-bench-everyday: $(wildcard tests/bench/everyday/*) | cuda
	@mkdir -p $(BUILD)
	env nvcc -std=c++17 -cudart shared -arch=sm_90a -O2 tests/bench/everyday/everyday.cu -o $@ \
	  -Xcompiler -fno-tree-vectorize$(if $(filter x86_64,$(shell uname -m)), -Xcompiler -mfma)

bench: $(BUILD)/gpusim-bench-everyday
	@scripts/setup.sh test
	@$(configure)
	@$(compile) gpusim-bench
	$(BUILD)/gpusim-bench

lint:
	@scripts/setup.sh lint
	@$(configure) -B $(BUILD)/lint
	scripts/lint.sh $(BUILD)/lint $(JOBS)

ifeq ($(shell command -v nvcc),)
export PATH := $(PATH):$(CUDA_FOLDER)/bin
cuda: $(CUDA_FOLDER)/installed
endif

$(CUDA_FOLDER)/installed: scripts/install_cuda.sh tests/programs/cuda/toolkit.txt
	@scripts/setup.sh python
	scripts/install_cuda.sh $(CUDA_FOLDER)
	@touch $@

clean:
	rm -rf $(BUILD)
