# `make` builds build/trawl. `make SANITIZE=address` and `make SANITIZE=thread` build beside it.
BUILD ?= build$(if $(SANITIZE),/$(SANITIZE))
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
# `make install` and `make deb` build the program first, unless BINARY names one.
BINARY = $(BUILD)/trawl
BUILT = $(if $(filter file,$(origin BINARY)),trawl)

COMPILERS = $(if $(filter fuzz,$(SANITIZE)),CC=clang CXX=clang++)

.PHONY: trawl units fuzzers install uninstall deb clean

# Node.js builds the web console. `make CONSOLE=no` leaves it out.
CONSOLE ?= $(shell command -v node >/dev/null && command -v npm >/dev/null && echo yes || echo no)

trawl units fuzzers: $(BUILD)/build.ninja
	@grep -q '^CONSOLE:BOOL=$(CONSOLE)$$' $(BUILD)/CMakeCache.txt || cmake $(BUILD) -DCONSOLE=$(CONSOLE)
	$(if $(filter no,$(CONSOLE)),@echo "The web console is left out: building it takes Node.js and npm.")
	@cmake --build $(BUILD) --parallel $(JOBS) --target $@

$(BUILD)/build.ninja:
	@$(COMPILERS) cmake -S . -B $(BUILD) -G Ninja -DSANITIZE=$(SANITIZE) -DCONSOLE=$(CONSOLE)

install: $(BUILT)
	packaging/install "$(BINARY)" "$(DESTDIR)$(PREFIX)"

uninstall:
	packaging/install --remove "$(DESTDIR)$(PREFIX)"

deb: $(BUILT)
	@packaging/make-deb "$(BINARY)" "$(BUILD)"

clean:
	rm -rf build
