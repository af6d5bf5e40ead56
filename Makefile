# docs/install.md describes the targets and variables.

GO ?= go
DRIVER ?= purego
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
CONDA ?= $(firstword $(shell for c in micromamba mamba conda; do command -v $$c || true; done))
PREFIX ?= $(HOME)/.local

ARCH := $(shell GOARCH='$(GOARCH)' $(GO) env GOARCH)
CROSS := $(filter-out $(shell $(GO) env GOHOSTARCH),$(ARCH))
CPU := $(if $(filter arm64,$(ARCH)),aarch64,x86_64)
# What is fetched or built for another machine stays apart from this one's.
VARIANT := $(if $(CROSS)$(GLIBC),-$(ARCH))$(if $(GLIBC),-glibc$(GLIBC))
PROGRAM := bin/profile$(VARIANT)
DIST := sparsetrace-$(subst /,-,$(VERSION))-linux-$(ARCH)$(if $(GLIBC),-glibc$(GLIBC))

# This file exists only where the system's libotf2 is missing or will not do.
LIBOTF2 := .deps/otf2$(VARIANT)/libotf2.so.10
FIND_LIBOTF2 := $(if $(VARIANT),[ -n "$${SPARSETRACE_LIBOTF2:-}" ] &&) sh .ci/find-libotf2
FETCH_LIBOTF2 = [ -n "$${SPARSETRACE_LIBOTF2:-}" ] || [ -f $(LIBOTF2) -a -f $(dir $(LIBOTF2))LICENSE ] || { $(FIND_LIBOTF2); } >/dev/null || \
	ARCH=$(CROSS) sh .ci/fetch-libotf2 $(dir $(LIBOTF2)) $(if $(GLIBC),$(CC) $(SYSROOT_FLAGS))
INSTALL_INTO = GO='$(GO)' bash .ci/install $(PROGRAM) "$$($(FIND_LIBOTF2) || echo "$${SPARSETRACE_LIBOTF2:-$(LIBOTF2)}")"

# NVIDIA's headers deprecate much of what go-nvml and gorgonia.org/cu wrap.
export CGO_CFLAGS := -O2 -g -Wno-deprecated-declarations $(CGO_CFLAGS)

# Go would drop cgo from a cross build, and NVML with it.
ifneq ($(CROSS),)
export CGO_ENABLED ?= 1
ifeq ($(origin CC),default)
export CC := $(CPU)-linux-gnu-gcc
endif
endif

# A program needs the glibc that it was linked against. Debian's compilers search
# their own folders before a sysroot's, unless these are named.
ifneq ($(GLIBC),)
SYSROOT_READY := .deps/sysroot$(VARIANT)/ready
SYSROOT := $(CURDIR)/.deps/sysroot$(VARIANT)/$(CPU)-conda-linux-gnu/sysroot
SYSROOT_FLAGS := '--sysroot=$(SYSROOT)' '-isystem$(SYSROOT)/usr/include' '-B$(SYSROOT)/usr/lib64' '-L$(SYSROOT)/usr/lib64'
export CGO_CFLAGS := $(SYSROOT_FLAGS) $(CGO_CFLAGS)
export CGO_LDFLAGS := $(SYSROOT_FLAGS) $(CGO_LDFLAGS)
endif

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

.PHONY: build run test lint lint-go lint-python bench libotf2 program install dist test-install

# Aligned functions keep an edit to one CPU kernel from moving the times of others.
BUILD = $(GO) build -tags '$(TAGS)' -ldflags '-funcalign=64 -X github.com/sparsetrace/sparsetrace/cmd/profile/cli.version=$(VERSION)'

# The binary is of use on another machine even if this one cannot get libotf2.
build: $(SYSROOT_READY)
	$(BUILD) -o bin/profile ./cmd/profile
ifeq ($(VARIANT),)
	@$(FETCH_LIBOTF2) || true
	@if [ -f $(LIBOTF2) ]; then ln -f $(LIBOTF2) bin/ 2>/dev/null || cp -u $(LIBOTF2) bin/; fi
endif

# An installation for another machine leaves bin/profile alone.
program: libotf2
	$(BUILD) -o $(PROGRAM) ./cmd/profile

libotf2: $(SYSROOT_READY)
	@$(FETCH_LIBOTF2)

# Not every shell expands a tilde after PREFIX=.
install: export TARGET = $(DESTDIR)$(PREFIX)
install: program
	@case $$TARGET in \~/*) TARGET=$$HOME/$${TARGET#??};; esac; \
	$(INSTALL_INTO) "$$TARGET" && echo "Installed $$TARGET/bin/profile"

dist: program
	@work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && $(INSTALL_INTO) "$$work/$(DIST)" && \
	tar -C "$$work" --owner=0 --group=0 --numeric-owner -czf 'bin/$(DIST).tar.gz' '$(DIST)'
	@echo 'Wrote bin/$(DIST).tar.gz'

test-install:
	bash .ci/test-install

run: libotf2 build
	bin/profile run $(ARGS)

# Tests build the examples without a network, and those need modules that no test imports.
test: libotf2
	$(GO) mod download
	@if [ -f $(LIBOTF2) ]; then export SPARSETRACE_LIBOTF2="$${SPARSETRACE_LIBOTF2:-$$PWD/$(LIBOTF2)}"; fi; \
	$(GO) test -tags '$(TAGS)' $(ARGS) ./...

lint: lint-go lint-python

# Two examples are modules of their own, and one of them needs CUDA's headers.
lint-go:
	set -e; for module in . examples/goworkload $(if $(TAGS),examples/gorgonia); do \
		(cd $$module && $(GO) vet -tags '$(TAGS)' ./... && golangci-lint run --build-tags '$(TAGS)' ./...); \
	done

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

.deps/sysroot-%/ready:
	$(if $(CONDA),,$(error GLIBC needs micromamba, mamba or conda, to fetch that release of glibc))
	rm -rf $(@D)
	$(CONDA) create -q -y -p "$$PWD/$(@D)" --override-channels -c conda-forge sysroot_linux-$(subst x86_64,64,$(CPU))=$(GLIBC)
	touch $@
