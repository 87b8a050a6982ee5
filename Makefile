# Shortcuts around CMake. Each installs the Debian or Ubuntu packages that it lacks.
#
#   make                build/gpusim and build/gpusim-hwcheck
#   make demo           run a compiled kernel
#   make test           the C++ tests; GPUSIM_CORPUS="DIR..." adds the traces under those folders
#   make test-programs  CUDA programs, the Python package and Triton; installs torch and CUTLASS
#   make test-sanitized the C++ tests under ASan and UBSan, with clang
#   make bench          speed and memory, beside their targets
#   make lint           clang-format, clang-tidy, ruff and mypy

BUILD ?= build
JOBS ?= $(shell nproc)
WERROR ?= OFF
GPUSIM_CORPUS ?=
VENV ?= $(abspath $(BUILD))/venv
DEMO := traces/examples/tile_matmul/trace.toml

empty :=
corpus_list := $(subst $(empty) $(empty),;,$(abspath $(GPUSIM_CORPUS)))

# The variable picks the generator for a new build folder, and leaves an existing one alone.
configure = CMAKE_GENERATOR=$$(command -v ninja >/dev/null && echo Ninja || echo 'Unix Makefiles') \
  cmake -S . -B $(BUILD) --log-level=WARNING -DGPUSIM_WERROR=$(WERROR) -DGPUSIM_CORPUS='$(corpus_list)'
compile = cmake --build $(BUILD) --parallel $(JOBS) --target

.PHONY: all demo test test-programs test-sanitized bench lint clean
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
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

test-programs:
	@scripts/setup.sh python
	@test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --no-compile --requirement tests/programs/requirements.txt
	@$(configure) -DGPUSIM_PYTHON=ON -DPython_EXECUTABLE=$(VENV)/bin/python
	@$(compile) all
	GPUSIM_BUILD=$(BUILD) $(VENV)/bin/pytest -p no:cacheprovider -ra --numprocesses $(JOBS) \
	  --dist loadfile tests/programs

# The folder and the flags are those of scripts/fuzz.py, so that one build serves both.
test-sanitized:
	@scripts/setup.sh lint
	cmake -S . -B $(BUILD)/fuzz -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-22 \
	  -DGPUSIM_SANITIZE=address,undefined,fuzzer-no-link
	cmake --build $(BUILD)/fuzz --parallel $(JOBS) --target tests gpusim-fuzz
	ctest --test-dir $(BUILD)/fuzz --parallel $(JOBS) --output-on-failure --exclude-regex package

bench:
	@scripts/setup.sh test
	@$(configure)
	@$(compile) gpusim-bench
	$(BUILD)/gpusim-bench

lint:
	@scripts/setup.sh lint
	@$(configure) -B $(BUILD)/lint
	scripts/lint.sh $(BUILD)/lint $(JOBS)

clean:
	rm -rf $(BUILD)
