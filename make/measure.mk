.PHONY: bench bench-before bench-report fuzz

# PARTS picks some of: paced prompts saturated stamps scale crowd long flood large answers voice freeze names abuse.
# FORM narrows them to observing or inline.
# BEFORE is a commit, or bin/ssetap in another checkout. That tap takes turns too, with its own bootstraps.
BEFORE_TAP = $(abspath $(or $(wildcard $(BEFORE)),bin/_before/bin/ssetap))

bench: build $(if $(BEFORE),$(if $(wildcard $(BEFORE)),,bench-before))
	@scripts/install pip
	$(if $(PARTS),,go test ./internal/measure -run '^$$' -bench .)
	cd e2e && go run ./bench -rounds $(or $(ROUNDS),5) $(if $(BEFORE),-before $(BEFORE_TAP)) \
		$(if $(FORM),-form $(FORM)) $(PARTS)

bench-before: build
	rm -rf bin/_before
	mkdir bin/_before
	set -o pipefail; git archive '$(BEFORE)' | tar -x -C bin/_before
	cd bin/_before && go build -buildvcs=false -o bin/ ./cmd/ssetap

bench-report:
	@scripts/install go jq
	cd e2e && go test ./report -run '^$$' -bench . -benchtime 1x -v

fuzz:
	@scripts/install go
	@set -e; for file in $$(git grep -l '^func Fuzz' -- '*_test.go' ':!e2e'); do \
		for target in $$(grep -oP '^func \KFuzz\w+' $$file); do \
			echo "$$target"; go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$target\$$" -fuzzminimizetime 20x -fuzztime $(or $(FUZZTIME),10s) | tail -n 20 | grep -v '^fuzz:'; \
			[ $${PIPESTATUS[0]} = 0 ]; \
		done; \
	done
