# Tests of single modules. Every C file here is a test case and needs no listing.
#
#   make check-unit [CK_RUN_CASE=FILE_WITHOUT_.c] [CK_VERBOSITY=verbose]
#   make check-scan    only the scanner's, which also build for other processors

UNIT_TESTS = $(BUILD)/tests/unit
SCAN_TESTS = $(BUILD)/tests/scan

$(UNIT_TESTS): $(call objects,$(wildcard tests/unit/*.c)) $(LIBRARY)
$(SCAN_TESTS): $(call objects,$(wildcard tests/unit/scan*.c) tests/unit/runner.c) $(LIBRARY)
$(BUILD)/obj/tests/unit/%.o: ALL_CPPFLAGS += $(CHECK_CFLAGS)

$(UNIT_TESTS) $(SCAN_TESTS):
	@mkdir -p $(@D)
	$(LINK) $(DEPS_LIBS) $(CHECK_LIBS)

check-unit check-scan: check-%: $(BUILD)/tests/%
	$<

check: check-unit

.PHONY: check-unit check-scan
