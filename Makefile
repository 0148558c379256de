# `make` builds build/trawl. `make SANITIZE=address` and `make SANITIZE=thread` build beside it.
BUILD ?= build$(if $(SANITIZE),/$(SANITIZE))
JOBS ?= $(shell nproc)

COMPILERS = $(if $(filter fuzz,$(SANITIZE)),CC=clang CXX=clang++)

.PHONY: trawl units fuzzers clean

trawl units fuzzers: $(BUILD)/build.ninja
	@cmake --build $(BUILD) --parallel $(JOBS) --target $@

$(BUILD)/build.ninja:
	@$(COMPILERS) cmake -S . -B $(BUILD) -G Ninja -DSANITIZE=$(SANITIZE)

clean:
	rm -rf build
