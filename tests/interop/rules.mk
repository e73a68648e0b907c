# Tests that need Node 20 or later.
#
#   check-interop   the official SDK clients and servers through the real binary, and a short soak
#   soak            churn and kills for SOAK_SECONDS; SOAK_SEED chooses the sequence
#   lint-js         eslint, on all JavaScript in the repository

SOAK_SECONDS ?= 600
SOAK_SEED ?= 1
NODE_MODULES = tests/interop/node_modules/.package-lock.json
NODE_TEST = MCP_SOCKD=$(abspath $(PROGRAM)) SANITIZE=$(SANITIZE) node --test-reporter=spec

$(NODE_MODULES): tests/interop/package.json tests/interop/package-lock.json
	cd tests/interop && npm ci
	touch $@

check-interop: $(PROGRAM) $(NODE_MODULES)
	$(NODE_TEST) --test tests/interop/*.test.js

soak: $(PROGRAM)
	SOAK_SECONDS=$(SOAK_SECONDS) SOAK_SEED=$(SOAK_SEED) $(NODE_TEST) tests/interop/soak.test.js

lint-js: $(NODE_MODULES)
	tests/interop/node_modules/.bin/eslint --config tests/interop/eslint.config.js .

.PHONY: check-interop soak lint-js
