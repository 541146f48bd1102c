version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - lll
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
  settings:
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      ignore-rules: [cancelled]
    # The arrows of docs/architecture.md. A name that ends in $ is one package, and any other is a prefix.
    depguard:
      rules:
        parser-and-record:
          files: ["**/sse/*.go", "**/sse/record/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        core:
          files: ["**/internal/measure/**", "**/internal/exchange/**", "**/sse/llm/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/ssetap/ssetap/internal/measure
            - github.com/ssetap/ssetap/internal/exchange
            - github.com/ssetap/ssetap/internal/telemetry$
            - github.com/ssetap/ssetap/sse$
            - github.com/ssetap/ssetap/sse/record
            - github.com/andybalholm/brotli
            - github.com/klauspost/compress
        core-does-no-io:
          files: ["**/internal/measure/**", "**/internal/exchange/**", "!$test"]
          deny:
            - {pkg: os, desc: the core takes bytes and times}
            - {pkg: net$, desc: the core takes bytes and times}
            - {pkg: net/http, desc: the core takes bytes and times}
            - {pkg: log, desc: the core reports only to its Observer}
        framing:
          files: ["**/internal/measure/framing/**"]
          deny:
            - {pkg: github.com/ssetap/ssetap/internal/measure/dialect, desc: a framer does not know what frames mean}
        tap:
          files: ["**/internal/tap/**", "**/cmd/ssetap/**", "!$test"]
          deny:
            - {pkg: github.com/ssetap/ssetap/internal/soak, desc: the tap does not depend on its test rig}
        below-the-commands:
          files:
            - "**/extproc/*.go"
            - "**/metrics/*.go"
            - "**/internal/intake/**"
            - "**/internal/telemetry/**"
            - "**/internal/summary/**"
            - "!$test"
          deny:
            - {pkg: github.com/ssetap/ssetap/internal/tap, desc: the commands stand on this package}
            - {pkg: github.com/ssetap/ssetap/internal/soak, desc: the soak stands on this package}
            - {pkg: github.com/ssetap/ssetap/extproc, desc: extproc stands on this package}
            - {pkg: github.com/ssetap/ssetap/internal/measure/dialect, desc: only the core knows what frames mean}
            - {pkg: github.com/ssetap/ssetap/internal/measure/framing, desc: only the core cuts frames}
        metrics:
          files: ["**/metrics/*.go", "!$test"]
          deny:
            - {pkg: github.com/ssetap/ssetap/internal/measure$, desc: metrics measures nothing}
            - {pkg: github.com/ssetap/ssetap/internal/exchange, desc: metrics gets reports through telemetry.Sink}
        soak:
          files: ["**/internal/soak/**", "**/cmd/ssesoak/**"]
          deny:
            - {pkg: github.com/ssetap/ssetap/sse$, desc: the soak judges the tap with code of its own}
            - {pkg: github.com/ssetap/ssetap/sse/llm, desc: the soak judges the tap with code of its own}
            - {pkg: github.com/ssetap/ssetap/internal/measure, desc: the soak judges the tap with code of its own}
            - {pkg: github.com/ssetap/ssetap/internal/exchange, desc: the soak judges the tap with code of its own}
            - {pkg: github.com/ssetap/ssetap/internal/tap, desc: the soak runs the tap as a process}
            - {pkg: github.com/ssetap/ssetap/extproc, desc: the soak runs the tap as a process}
            - {pkg: github.com/ssetap/ssetap/metrics, desc: the soak runs the tap as a process}
  exclusions:
    rules:
      - path: _test\.go
        linters: [errcheck]
        text: "Close|Write|Fprint|Flush"
      # A row of test data, and a struct tag, cannot be wrapped well.
      - path: _test\.go
        linters: [lll]
      - source: '`.*help:"'
        linters: [lll]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
