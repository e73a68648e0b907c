# Checks that reach beyond this machine's system and processor, and the measure of coverage.

check-portable: check-systems check-aarch64

check-systems: dist
	tests/portable/systems $(TARBALL) $(BUILD)/systems

check-aarch64: config.mk
	+tests/portable/aarch64 $(BUILD)/aarch64

COVERAGE = $(BUILD)/coverage

# Fails when "make check" runs under 90% of the lines in src/.
coverage:
	rm -rf $(COVERAGE)
	$(MAKE) BUILD=$(COVERAGE) CC=gcc CFLAGS='-Og -g --coverage' check
	gcovr --root . --filter src/ --fail-under-line 90 $(COVERAGE)/obj/src

.PHONY: check-portable check-systems check-aarch64 coverage
