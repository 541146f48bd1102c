.PHONY: snapshot

# Builds what a release would publish into dist/, from the working tree.
snapshot:
	@scripts/install go goreleaser
	goreleaser release --snapshot --clean $(FLAGS)
