version: "2"
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    depguard:
      rules:
        # The vocabulary loader is process-wide, so one package must own it.
        tokenizer:
          files: ["!**/tokens/**"]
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
formatters:
  enable: [gofmt]
