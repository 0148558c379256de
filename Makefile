# `make` builds build/trawl. `make SANITIZE=address` and `make SANITIZE=thread` build beside it.
BUILD ?= build$(if $(SANITIZE),/$(SANITIZE))
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
# `make install` and `make deb` build the program first, unless BINARY names one.
BINARY = $(BUILD)/trawl
BUILT = $(if $(filter file,$(origin BINARY)),trawl)

COMPILERS = $(if $(filter fuzz,$(SANITIZE)),CC=clang CXX=clang++)

.PHONY: trawl units fuzzers install uninstall deb clean

trawl units fuzzers: $(BUILD)/build.ninja
	@cmake --build $(BUILD) --parallel $(JOBS) --target $@

$(BUILD)/build.ninja:
	@$(COMPILERS) cmake -S . -B $(BUILD) -G Ninja -DSANITIZE=$(SANITIZE)

install: $(BUILT)
	packaging/install "$(BINARY)" "$(DESTDIR)$(PREFIX)"

uninstall:
	packaging/install --remove "$(DESTDIR)$(PREFIX)"

deb: $(BUILT)
	@packaging/make-deb "$(BINARY)" "$(BUILD)"

clean:
	rm -rf build
