version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
  settings:
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    rules:
      - path: _test\.go
        linters: [errcheck]
        text: "Close|Write|Fprint|Flush"
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
