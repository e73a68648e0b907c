# Builds $(BUILD)/mcp-sockd, configuring first if that has not been done. Needs GNU make.
#
#   BUILD=DIR    where output goes; give each set of flags its own
#   WERROR=1     warnings are errors
#   SANITIZE=1   AddressSanitizer and UndefinedBehaviorSanitizer
#
# Each directory under tests/, and contrib/, adds its own targets in a rules.mk.

BUILD ?= build
PROGRAM = $(BUILD)/mcp-sockd

all: $(PROGRAM)

ifeq ($(filter clean distclean,$(MAKECMDGOALS)),)
include config.mk
endif

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wvla -Wundef -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes -Wpointer-arith $(if $(WERROR),-Werror)
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer \
	-DMEM_IS_CHECKED
ALL_CPPFLAGS = -include config.h -Isrc $(DEPS_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=c11 $(WARNINGS) $(if $(SANITIZE),$(SANITIZERS),$(HARDEN_CFLAGS) $(LTO_CFLAGS)) $(CFLAGS)
LINK = $(CC) $(ALL_CFLAGS) $(HARDEN_LDFLAGS) $(LDFLAGS) -o $@ $^

# The objects built from a list of C files.
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

SOURCES = $(wildcard src/*/*.c src/*/*/*.c)
LIBRARY = $(BUILD)/libsockd.a

$(PROGRAM): $(call objects,src/cli/main.c) $(LIBRARY)
	$(LINK) $(PROGRAM_LIBS)

$(LIBRARY): $(call objects,$(filter-out src/cli/main.c,$(SOURCES)))
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c config.mk
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

config.mk: configure src/config.mk.in
	if test -x config.status; then ./config.status --recheck && ./config.status; else ./configure; fi
	touch $@

configure: configure.ac
	autoreconf -i
	touch $@

check: all

clean:
	rm -rf $(BUILD)

distclean: clean
	rm -rf config.mk config.h config.log config.status autom4te.cache

.PHONY: all check clean distclean
.DELETE_ON_ERROR:

include $(wildcard tests/*/rules.mk contrib/rules.mk)
-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/src/*/*/*.d)
