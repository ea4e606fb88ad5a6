version: "2"
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocognit, lll, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    gocognit:
      min-complexity: 22
    lll:
      line-length: 120
    # internal/testing/design checks the direction of ibid's own imports.
    depguard:
      rules:
        # The vocabulary loader is process-wide, so one package must own it.
        tokenizer:
          files: ["!**/tokens/**", "!**/tokentest/**"]
          deny:
            - pkg: github.com/pkoukk/tiktoken-go
              desc: count through the tokens package
        pure-dedup:
          files: ["**/dedup/**", "!$test"]
          deny:
            - { pkg: os, desc: dedup does no I/O }
            - { pkg: net, desc: dedup does no I/O }
            - { pkg: go.etcd.io/bbolt, desc: dedup does no I/O }
            - { pkg: google.golang.org/grpc, desc: dedup does no I/O }
  exclusions:
    presets: [std-error-handling]
    rules:
      # A table of cases reads best with one case on a line, and a scenario from top to bottom.
      - path: _test\.go
        linters: [gocognit, lll]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
