# Installs the project in each way that it is shipped, and uses what was installed.

check-package: dist deb example
	tests/package/run $(TARBALL) $(BUILD)/mcp-sockd_$(VERSION)_*.deb $(EXAMPLE)

.PHONY: check-package
