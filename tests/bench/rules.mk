# make bench, its smoke test check-bench, and make bench-desk. README.md here has the variables.

BENCH = $(BUILD)/bench/bench
BENCH_COMMON = tests/bench/exchange.c tests/bench/payload.c
BENCH_SOURCES = $(filter-out %/server.c %/counter.c %/copier.c,$(wildcard tests/bench/*.c))
BENCH_COPIER = $(BUILD)/bench/copier
BENCH_PROGRAMS = $(PROGRAM) $(BENCH) $(BENCH_COPIER) $(BUILD)/bench/bench-server \
	$(BUILD)/bench/counter.so
BENCH_FILESYSTEM = tests/interop/node_modules/.bin/mcp-server-filesystem
BENCH_EARLIER = build/commits/$(EARLIER)/build/mcp-sockd
BENCH_PROXY = $(BUILD)/bench/node_modules/.bin/mcp-proxy

$(BENCH): $(call objects,$(BENCH_SOURCES)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -pthread -levent_extra $(DEPS_LIBS)

$(BUILD)/bench/bench-server: $(call objects,tests/bench/server.c $(BENCH_COMMON))
	@mkdir -p $(@D)
	$(LINK) -Wl,--as-needed $(DEPS_LIBS)

$(BENCH_COPIER): $(call objects,tests/bench/copier.c)
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/bench/counter.so: tests/bench/counter.c config.mk
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -std=c11 $(WARNINGS) $(CFLAGS) -fPIC -shared -o $@ $<

$(BENCH_PROXY):
	npm install --no-audit --no-fund --ignore-scripts --prefix $(BUILD)/bench mcp-proxy@6.11.8

bench: $(BENCH_PROGRAMS) $(if $(PROXY),$(BENCH_PROXY)) $(if $(EARLIER),$(BENCH_EARLIER))
	@$(BENCH) $(addprefix -i ,$(INTERFACES)) $(addprefix -r ,$(ROUNDS)) $(addprefix -t ,$(TIME)) \
		$(addprefix -n ,$(REPEATS)) $(if $(QUICK),-q) $(if $(EARLIER),-b $(BENCH_EARLIER)) \
		$(addprefix -f ,$(wildcard $(BENCH_FILESYSTEM))) $(if $(PROXY),-x $(BENCH_PROXY)) $(ROWS)

check-bench: $(BENCH_PROGRAMS)
	$(BENCH) -c
	$(BENCH) -c -p $(BENCH_COPIER) -i own -i connect-own load/1x1-64B

check: check-bench

DESK = usual
DESK_PYTHON = build/python/bin/python
DESK_SERVERS_usual = tests/hosts/servers
DESK_SERVERS_worktrees = tests/bench/desk/servers
DESK_SERVERS = $(or $(DESK_SERVERS_$(DESK)),$(error DESK must be usual or worktrees))

$(DESK_PYTHON):
	$(call conda_install,build/python,python=3.12 mcp=1.28.1)

bench-desk: $(PROGRAM) $(addsuffix /node_modules/.package-lock.json,tests/interop $(DESK_SERVERS)) \
		$(if $(filter worktrees,$(DESK)),$(DESK_PYTHON))
	@$(call isolated,$(DESK_SERVERS)) DESK=$(DESK) QUICK=$(QUICK) WINDOWS=$(WINDOWS) \
		node tests/bench/desk/main.js

.PHONY: bench bench-desk check-bench
