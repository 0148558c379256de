# `make` builds build/trawl. `make SANITIZE=address` and `make SANITIZE=thread` build beside it.
BUILD ?= build$(if $(SANITIZE),/$(SANITIZE))
JOBS ?= $(shell nproc)

.PHONY: trawl units clean

trawl units: $(BUILD)/build.ninja
	@cmake --build $(BUILD) --parallel $(JOBS) --target $@

$(BUILD)/build.ninja:
	@cmake -S . -B $(BUILD) -G Ninja -DSANITIZE=$(SANITIZE)

clean:
	rm -rf build
