# The real Claude Code, Codex, Gemini CLI and opencode, on a stand-in model and with no network.
# These need Linux, bubblewrap and micromamba.
#
#   check-hosts        all of the following
#   check-HOST         one of claude, codex, gemini and opencode; ONLY=PATTERN chooses tests
#   check-together     all four on one server
#   check-rules        hosts' and npx's other settings, after `setup`

HOSTS_NODE = build/hosts-node
HOSTS_PROGRAMS = tests/hosts/node_modules/.package-lock.json
HOSTS_SERVERS = tests/hosts/servers/node_modules/.package-lock.json
HOSTS_EACH = check-claude check-codex check-gemini check-opencode

# Runs the command that follows on a machine of its own, with the servers in the directory $(1).
isolated = tests/hosts/isolate $(PROGRAM) $(HOSTS_NODE) $(1)
# Installs the packages $(2) under the prefix $(1).
conda_install = micromamba create -qy -p $(abspath $(1)) --override-channels -c conda-forge $(2)
HOSTS_TEST = node --test-reporter=spec $(if $(ONLY),--test-name-pattern='$(ONLY)')

$(HOSTS_NODE)/bin/node:
	$(call conda_install,$(HOSTS_NODE),nodejs=22)

%/node_modules/.package-lock.json: %/package-lock.json | $(HOSTS_NODE)/bin/node
	cd $* && PATH="$(abspath $(HOSTS_NODE))/bin:$$PATH" npm ci --no-audit --no-fund
	touch $@

check-hosts: $(HOSTS_EACH) check-together check-rules

$(HOSTS_EACH) check-together check-rules: $(PROGRAM) $(HOSTS_PROGRAMS) $(HOSTS_SERVERS)

$(HOSTS_EACH): check-%:
	$(call isolated,tests/hosts/servers) HOST=$* $(HOSTS_TEST) tests/hosts/each.test.js

check-together check-rules: check-%:
	$(call isolated,tests/hosts/servers) $(HOSTS_TEST) tests/hosts/$*.test.js

.PHONY: check-hosts $(HOSTS_EACH) check-together check-rules
