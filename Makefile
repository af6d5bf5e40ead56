# docs/install.md describes the targets and variables.

GO ?= go
DRIVER ?= purego
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
CONDA ?= $(firstword $(shell for c in micromamba mamba conda; do command -v $$c || true; done))

# This file exists only where the system has no libotf2.
LIBOTF2 := .deps/otf2/libotf2.so.10
FETCH_LIBOTF2 := sh .ci/fetch-libotf2 .deps/otf2

# NVIDIA's headers deprecate much of what go-nvml and gorgonia.org/cu wrap.
export CGO_CFLAGS := -O2 -g -Wno-deprecated-declarations $(CGO_CFLAGS)

ifeq ($(DRIVER),gorgonia)
CUDA_HOME ?= $(or $(CUDA_PATH),$(CONDA_PREFIX),/usr/local/cuda)
CUDA := $(abspath $(dir $(firstword $(wildcard $(addsuffix /include/cuda.h,$(CUDA_HOME) $(CUDA_HOME)/targets/* /usr/local/cuda /usr))))..)
ifeq ($(wildcard $(CUDA)/include/cuda.h),)
$(error DRIVER=gorgonia needs cuda.h from CUDA 12 or 13; set CUDA_HOME to the toolkit)
endif
TAGS := gorgonia
export CGO_ENABLED := 1
export CGO_CFLAGS := '-I$(CURDIR)/kernels/cuda/driver/compat' '-I$(CUDA)/include' $(CGO_CFLAGS)
export CGO_LDFLAGS := '-L$(CUDA)/lib64/stubs' '-L$(CUDA)/lib/stubs' $(CGO_LDFLAGS)
else ifneq ($(DRIVER),purego)
$(error DRIVER must be purego or gorgonia, not $(DRIVER))
endif

.PHONY: build run test lint lint-go lint-python bench libotf2

# The binary is of use on another machine even if this one cannot get libotf2.
# Aligned functions keep an edit to one CPU kernel from moving the times of others.
build:
	$(GO) build -tags '$(TAGS)' -ldflags '-funcalign=64 -X github.com/sparsetrace/sparsetrace/cmd/profile/cli.version=$(VERSION)' -o bin/profile ./cmd/profile
	@$(FETCH_LIBOTF2) || true
	@if [ -f $(LIBOTF2) ]; then ln -f $(LIBOTF2) bin/ 2>/dev/null || cp -u $(LIBOTF2) bin/; fi

libotf2:
	@$(FETCH_LIBOTF2)

run: libotf2 build
	bin/profile run $(ARGS)

test: libotf2
	@if [ -f $(LIBOTF2) ]; then export SPARSETRACE_LIBOTF2="$${SPARSETRACE_LIBOTF2:-$$PWD/$(LIBOTF2)}"; fi; \
	$(GO) test -tags '$(TAGS)' $(ARGS) ./...

lint: lint-go lint-python

lint-go:
	$(GO) vet -tags '$(TAGS)' ./...
	golangci-lint run --build-tags '$(TAGS)' ./...

# mypy takes one script at a time, since scripts in different folders may share a name.
lint-python:
	git ls-files -z '*.py' | xargs -0 -r ruff check
	git ls-files -z '*.py' ':!*/testdata/*' ':!*/test_*.py' ':!*_test.py' | \
		xargs -0 -r -n 1 mypy --disallow-untyped-defs --ignore-missing-imports

bench: libotf2 build $(if $(SPARSETRACE_PYTHON),,.deps/python/ready)
	SPARSETRACE_PYTHON="$${SPARSETRACE_PYTHON:-$$PWD/.deps/python/bin/python}" bin/profile bench $(ARGS)

.deps/python/ready:
	$(if $(CONDA),,$(error set SPARSETRACE_PYTHON to a Python with scipy and python-graphblas, or install micromamba or conda))
	rm -rf $(@D)
	$(CONDA) create -q -y -p "$$PWD/$(@D)" --override-channels -c conda-forge python scipy python-graphblas
	touch $@
