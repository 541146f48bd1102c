.PHONY: bench bench-report fuzz

# PARTS picks some of: paced saturated stamps scale flood freeze abuse.
# BEFORE names another ssetap program that takes turns too.
bench: build
	@scripts/install pip
	$(if $(PARTS),,go test ./internal/measure -run '^$$' -bench .)
	cd e2e && go run ./bench -rounds $(or $(ROUNDS),5) $(if $(BEFORE),-before $(abspath $(BEFORE))) $(PARTS)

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
