# The router in a simulated world, judged by a model. The objects here come before $(LIBRARY), so
# they take the place of its links, loop, cache and log.
#
#   make check-sim          the directed tests, and 4000 histories
#   make simulate           a million histories
#   make replay SEED=N      the transcript of one, cut down to what its failure needs

SIM = $(BUILD)/tests/sim
SIM_RUNNER = tests/sim/main.c tests/sim/scene.c tests/sim/bounds.c $(wildcard tests/sim/timed*.c)
SIM_WORLD = $(filter-out $(SIM_RUNNER),$(wildcard tests/sim/*.c))

$(call objects,$(SIM_RUNNER)): ALL_CPPFLAGS += $(CHECK_CFLAGS)

$(SIM): $(call objects,$(SIM_RUNNER) $(SIM_WORLD)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(DEPS_LIBS) $(CHECK_LIBS)

$(BUILD)/fuzzers/router: $(call objects,$(SIM_WORLD))

check-sim: $(SIM)
	$(SIM) 4000

simulate: $(SIM)
	$(SIM) 1000000

replay: $(SIM)
	$(SIM) replay $(SEED)

check: check-sim

.PHONY: check-sim simulate replay
