# Holds ssetap against AIPerf on a real server's streams. See docs/definitions.md.
#
#   make compare URL=http://127.0.0.1:8080 MODEL=NAME [FLAGS='--requests 200 -- --api-key KEY']

AIPERF_VERSION := 0.13.0
AIPERF_HOME := $(TOOLS)/aiperf-$(AIPERF_VERSION)

.PHONY: compare compare-usage

compare: compare-usage build $(AIPERF_HOME)/.complete
	@bin/ssesoak compare --aiperf '$(AIPERF_HOME)/bin/aiperf' --url '$(URL)' --model '$(MODEL)' $(FLAGS)

compare-usage:
	$(if $(and $(URL),$(MODEL)),,$(error usage: make compare URL=http://127.0.0.1:8080 MODEL=NAME))

$(AIPERF_HOME)/.complete:
	@echo "Installing AIPerf $(AIPERF_VERSION) into $(AIPERF_HOME)"
	@scripts/install pip
	@python3 -m venv '$(AIPERF_HOME)'
	@'$(AIPERF_HOME)/bin/pip' install -q --disable-pip-version-check aiperf==$(AIPERF_VERSION)
	@touch '$@'
