# libFuzzer targets, built with clang and the sanitizers in a tree of their own.
#
#   make check-fuzz                        a short, repeatable run of each
#   make fuzz [FUZZ_SECONDS=600]           a long run of each; what it learns stays in $(FUZZ_BUILD)
#   make fuzz FUZZ_TARGETS=NAME            only that one
#   $(FUZZ_BUILD)/fuzzers/NAME FILE        replays a finding
#
# Each NAME.c here is a target. It may have inputs to start from in seeds/NAME/, and a dictionary in
# NAME.dict. Any rules.mk can give it more sources, which take the place of the library's own:
#
#   $(BUILD)/fuzzers/NAME: $(call objects,MORE.c)

FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 600
FUZZ_RUNS ?= 20000
FUZZ_BUILD = $(BUILD)/fuzz
FUZZERS = $(FUZZ_TARGETS:%=$(BUILD)/fuzzers/%)

$(FUZZERS): $(BUILD)/fuzzers/%: $(call objects,tests/fuzz/%.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBRARY) $(DEPS_LIBS)

$(BUILD)/fuzzers/scan: $(call objects,tests/unit/scan_feed.c tests/unit/scan_model.c)

fuzzers:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang SANITIZE=1 CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' \
		$(FUZZ_TARGETS:%=$(FUZZ_BUILD)/fuzzers/%)

# $(call fuzz_run,NAME,CORPUS,OPTIONS) shows the totals, or else the finding.
define fuzz_run
	@mkdir -p $(2)
	@$(FUZZ_BUILD)/fuzzers/$(1) $(3) -timeout=20 -close_fd_mask=2 -artifact_prefix=$(2)- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$(1).dict)) $(2) $(wildcard tests/fuzz/seeds/$(1)) \
		2>$(2).log || { tail -n 80 $(2).log; exit 1; }
	@sed -n 's/^#\([0-9]*\).DONE */$(1): \1 runs, /p' $(2).log

endef

check-fuzz: fuzzers
	rm -rf $(FUZZ_BUILD)/short
	$(foreach name,$(FUZZ_TARGETS),\
		$(call fuzz_run,$(name),$(FUZZ_BUILD)/short/$(name),-seed=1 -runs=$(FUZZ_RUNS)))

fuzz: fuzzers
	$(foreach name,$(FUZZ_TARGETS),\
		$(call fuzz_run,$(name),$(FUZZ_BUILD)/long/$(name),\
			-len_control=10 -max_total_time=$(FUZZ_SECONDS)))

.PHONY: fuzzers check-fuzz fuzz
