# `make snapshot` builds all of this into dist/. Pushing a tag such as v1.2.3 drafts a release of it.
version: 2
project_name: ssetap

builds:
  - &program
    id: ssetap
    binary: ssetap
    main: ./cmd/ssetap
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -X github.com/ssetap/ssetap/internal/cli.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: ssesoak
    binary: ssesoak
    main: ./cmd/ssesoak

# Both programs go together, because ssesoak starts the ssetap that lies beside it.
archives:
  - formats: [tar.gz]
    files: [LICENSE, README.md, CHANGELOG.md, docs/*, envoy/*.yaml, examples/monitoring/*, packaging/ssetap.service]

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The ssetap authors
    homepage: https://github.com/ssetap/ssetap
    description: |-
      Envoy sidecar that measures streaming LLM responses
      Reports time to first token, gaps and broken streams to Prometheus and
      OpenTelemetry. Includes ssesoak, its soak-test rig.
    license: Apache-2.0
    section: net
    recommends: [ca-certificates, procps] # For OTLP over TLS, and for the unit's kill command.
    contents:
      - {src: packaging/ssetap.service, dst: /usr/lib/systemd/system/ssetap.service}
      - {src: packaging/ssetap.env, dst: /etc/default/ssetap, type: config|noreplace, file_info: {mode: 0600}}
      - {src: LICENSE, dst: /usr/share/doc/ssetap/copyright}
      - {src: envoy/*.yaml, dst: /usr/share/ssetap/envoy/}
      - {src: examples/monitoring, dst: /usr/share/ssetap/monitoring, type: tree}
    scripts:
      postinstall: packaging/postinstall.sh
      preremove: packaging/preremove.sh

checksum:
  name_template: checksums.txt

release:
  draft: true
