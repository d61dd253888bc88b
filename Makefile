# Works with GNU Make 3.81, which is what macOS ships.
#   make            the harness, the shim and the probe; installs nothing
#   make run        set up, build and run PLAN (default: rehearsal), with GUEST=... and ARGS=...
#   make test       set up and run the quick tests; with SIP=1, on Linux, only a Mac's, as macOS would run them
#   make test-all   the same for every test, with more and larger tools
#   make first-mac  try each assumption about macOS on this Mac, with GUEST=...; see docs/internals/first-mac.md
#   make shim | cross | lint | fuzz | bench | verify-evidence | install | uninstall | dist | clean

BUILD ?= build
PREFIX ?= /usr/local
PLAN ?= rehearsal
EVIDENCE ?= evidence
CFLAGS ?= -O2 -g
PKG_CONFIG ?= $(firstword $(wildcard /opt/homebrew/bin/pkg-config) pkg-config)
VERSION := $(shell sed -n 's/.*VERSION "\(.*\)"/\1/p' harness/base/version.h)

# No fused multiply-add: a bundle sealed on one processor is derived again on another.
LANGUAGE = -std=c11 -D_GNU_SOURCE -D_DARWIN_C_SOURCE -ffp-contract=off
WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 $(WERROR)
PACKAGES = libcjson libsodium

ifeq ($(shell uname -s),Darwin)
SHIM = $(BUILD)/metalproof-shim.dylib
METAL = -mmacosx-version-min=13.0 -lobjc -Wl,-needed_framework,Metal -Wl,-needed_framework,CoreGraphics
# Universal, because dyld aborts any program that inherits a library without its own architecture.
SHIM_LINK = -arch arm64 -arch arm64e -arch x86_64 -dynamiclib -install_name @rpath/$(notdir $(SHIM))
SHIM_CC ?= $(CC)
ICONV = -liconv
else
SHIM = $(BUILD)/metalproof-shim.so
DEVICE = $(BUILD)/metalproof-device.so
METAL = -Wl,--no-as-needed $(DEVICE) -lobjc -pthread -Wl,-rpath,'$$ORIGIN'
SHIM_LINK = -shared -fPIC
SHIM_CC ?= gcc
STANDIN_HARNESS = $(BUILD)/unit/metalproof-on-darwin
LIBCRYPTO ?= $(shell $(PKG_CONFIG) --exists libcrypto 2>/dev/null && echo libcrypto)
endif
SHIM_FILES = $(SHIM) $(BUILD)/metalproof-probe $(DEVICE)

ifndef LIBRARY_CFLAGS
LIBRARY_CFLAGS := $(shell $(PKG_CONFIG) --cflags $(PACKAGES) $(LIBCRYPTO) 2>/dev/null) $(if $(LIBCRYPTO),-DHAVE_LIBCRYPTO)
endif
# Homebrew's libcjson.pc may name only the cjson/ folder itself.
INCLUDES = -Iharness $(LIBRARY_CFLAGS) $(patsubst %/cjson,%,$(filter %/cjson,$(LIBRARY_CFLAGS)))
LIBRARIES ?= $(shell $(PKG_CONFIG) --libs $(PACKAGES) $(LIBCRYPTO)) $(ICONV) -lz -lm -pthread
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS)

harness = $(sort $(wildcard $(foreach depth,* */* */*/io,$(addprefix harness/$(depth)/,$(1)))))
SOURCES = $(call harness,*.c)
EMBEDDED = models.lock shim/shim.c shim/runtime.h $(sort $(wildcard plans/*.json)) $(call harness,*.sh *.py *.txt *.css)
OBJECTS = $(SOURCES:harness/%.c=$(BUILD)/obj/%.o) $(BUILD)/obj/embedded.o

.PHONY: all shim first-mac warnings run test test-all unit-tests cross lint fuzz bench verify-evidence install uninstall dist clean libraries
.DELETE_ON_ERROR:

all: $(BUILD)/metalproof shim

shim: $(SHIM_FILES)

libraries:
	@echo '#include <cjson/cJSON.h>|#include <sodium.h>|#include <zlib.h>' | tr '|' '\n' | \
	$(CC) $(INCLUDES) $(CPPFLAGS) -E - >/dev/null 2>&1 || \
	{ echo 'A C compiler, cJSON, libsodium or zlib is missing. scripts/setup.sh installs them.' >&2; exit 1; }

$(BUILD)/obj/%.o: harness/%.c | libraries
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/obj/embedded.o: scripts/embed.sh $(EMBEDDED) $(call harness,*.[ch] *.def)
	@mkdir -p $(@D)
	@sh scripts/embed.sh $(EMBEDDED) >$(@:.o=.c)
	@$(COMPILE) -c $(@:.o=.c) -o $@

$(BUILD)/metalproof: $(BUILD)/obj/main.o $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

# No debug information: the shim is published in bundles, and that would carry the builder's paths.
$(SHIM): shim/shim.c shim/runtime.h $(DEVICE)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(SHIM_CC) $(LANGUAGE) $(WARNINGS) -O2 -fvisibility=hidden $(SHIM_LINK) $< $(METAL) -o $@

$(BUILD)/metalproof-probe: shim/probe.c $(DEVICE)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(SHIM_CC) $(LANGUAGE) $(WARNINGS) -O2 $< $(METAL) -o $@

$(BUILD)/metalproof-device.so: shim/rehearsal-device.m
	@mkdir -p $(@D)
	@$(SHIM_CC) -std=gnu11 -Wall $(WERROR) -O2 -shared -fPIC -Wl,-soname,$(@F) $< -lobjc -o $@

# Read by the shell, so that any plan path or guest name stays one word.
export PLAN GUEST LOOPBACK
run:
	@sh scripts/setup.sh run
	@$(MAKE) -s -j4 all
	@$(BUILD)/metalproof run "$$PLAN" $${GUEST:+--guest "$$GUEST"} $(ARGS)

first-mac:
	@PLAN=tinyllama sh scripts/setup.sh run
	@$(MAKE) -s -j4 all
	@sh scripts/first-mac.sh $(BUILD)/metalproof $(ARGS)

export SIP
test: export CROSS_ONLY = shim
test: WHICH = -m 'not slow and not more'
test test-all:
	@sh scripts/setup.sh $@
	@$(MAKE) -s -j4 all unit-tests $(if $(SIP),$(BUILD)/sip/metalproof)
	@sh scripts/test.sh $(BUILD) $(WHICH) $(ARGS)

# A harness finds its shim beside itself.
$(BUILD)/sip/metalproof: tests/standins/sip.c $(BUILD)/metalproof $(SHIM_FILES)
	@mkdir -p $(@D)
	@cp $(filter-out $<,$^) $(@D)
	@$(SHIM_CC) $(LANGUAGE) $(WARNINGS) -O2 -fvisibility=hidden $(SHIM_LINK) $< shim/shim.c $(METAL) -o $(@D)/$(notdir $(SHIM))

# Built without sanitizers, since it stands for a user's program.
$(BUILD)/unit/launch: tests/unit/launch.c
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) $< -o $@

unit-tests: $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c)) $(STANDIN_HARNESS)

$(BUILD)/unit/metalproof-on-darwin: tests/standins/darwin-libc.c $(BUILD)/obj/main.o $(OBJECTS)
	@mkdir -p $(@D)
	@$(COMPILE) -U_FORTIFY_SOURCE $(LDFLAGS) $^ $(LIBRARIES) -ldl -o $@

$(BUILD)/unit/%: tests/unit/%.c $(wildcard tests/unit/*.h) $(OBJECTS)
	@mkdir -p $(@D)
	@$(COMPILE) $(LDFLAGS) $< $(OBJECTS) $(shell $(PKG_CONFIG) --cflags --libs cmocka) $(LIBRARIES) -o $@

$(BUILD)/fuzzer: tests/fuzz/targets.c tests/unit/mutation.h $(OBJECTS)
	@$(COMPILE) -fsanitize=fuzzer $< $(OBJECTS) $(LIBRARIES) -o $@

# The cross-build compiles with these too.
warnings:
	@echo $(LANGUAGE) $(WARNINGS)

cross:
	@sh scripts/setup.sh cross
	@$(MAKE) -s $(BUILD)/obj/embedded.o
	@sh scripts/cross.sh $(BUILD)/macos

lint:
	@sh scripts/setup.sh lint
	@$(MAKE) -s -j2 all
	@sh scripts/lint.sh $(BUILD)/obj $(LANGUAGE) $(INCLUDES)

fuzz: cross
	@sh scripts/setup.sh lint
	@sh scripts/fuzz.sh $(BUILD) $(ARGS)

bench:
	@sh scripts/setup.sh test-all
	@$(MAKE) -s -j4 all unit-tests
	@sh scripts/bench.sh $(BUILD) $(ARGS)

verify-evidence: $(BUILD)/metalproof
	@$(BUILD)/metalproof index "$(EVIDENCE)" --check

export PREFIX DESTDIR
install: all
	@sh scripts/install.sh install $(BUILD)/metalproof $(SHIM_FILES)

uninstall:
	@sh scripts/install.sh uninstall

dist:
	@mkdir -p $(BUILD)
	git archive --format=tar.gz --prefix=metalproof-$(VERSION)/ -o $(BUILD)/metalproof-$(VERSION).tar.gz HEAD

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(BUILD)/obj/main.d
