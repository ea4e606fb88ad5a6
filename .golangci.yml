version: "2"
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, misspell, nolintlint, revive, unconvert, unparam]
  settings:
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
        # Imports run one way. Each rule lists all that a layer may import of ours.
        dedup:
          list-mode: lax
          files: ["${base-path}/dedup/**", "!$test"]
          allow:
            - github.com/ibid/ibid/internal/text/jsonx
          deny:
            - { pkg: github.com/ibid/ibid/, desc: "imports run one way: see CONTRIBUTING.md" }
        # Stores and the counter know nothing of the rest.
        store:
          list-mode: lax
          files: ["${base-path}/store/**", "${base-path}/tokens/**", "!$test"]
          allow:
            - github.com/ibid/ibid/internal/testing/collision
            - github.com/ibid/ibid/store
          deny:
            - { pkg: github.com/ibid/ibid/, desc: "imports run one way: see CONTRIBUTING.md" }
        # Stages are functions of text.
        stages:
          list-mode: lax
          files: ["${base-path}/internal/{tidy,lean,redact,annotate,toolcall}/**", "!$test"]
          allow:
            - github.com/ibid/ibid/dedup
            - github.com/ibid/ibid/internal/text/marker
            - github.com/ibid/ibid/internal/text/jsonx
            - github.com/ibid/ibid/internal/pipeline/toolcall
          deny:
            - { pkg: github.com/ibid/ibid/, desc: "imports run one way: see CONTRIBUTING.md" }
        # A program that imports the client links none of the service.
        go-client:
          list-mode: lax
          files: ["${base-path}/client/*.go", "!$test"]
          allow:
            - github.com/ibid/ibid/api
            - github.com/ibid/ibid/internal/text/enumword
            - github.com/ibid/ibid/internal/local/home
            - github.com/ibid/ibid/internal/local/launch
            - github.com/ibid/ibid/internal/local/missed
          deny:
            - { pkg: github.com/ibid/ibid/, desc: "imports run one way: see CONTRIBUTING.md" }
        # The pipeline and the reports see only the store's contract, and none of their callers.
        pipeline:
          files: ["${base-path}/internal/{pipeline,ledger,config,budget,usercommand,report}/**", "!$test"]
          deny:
            - { pkg: github.com/ibid/ibid/bench, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/client, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/server, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/internal/pipeline/rpc, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/internal/local/daemon, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/store/, desc: "imports run one way: see CONTRIBUTING.md" }
        # The server is handed its store.
        server:
          files: ["${base-path}/server/**", "${base-path}/internal/pipeline/rpc/**", "!$test"]
          deny:
            - { pkg: github.com/ibid/ibid/bench, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/client, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/internal/local/daemon, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/store/, desc: "imports run one way: see CONTRIBUTING.md" }
        # Plugins only translate.
        plugins:
          files: ["${base-path}/client/*/**", "!$test"]
          deny:
            - { pkg: github.com/ibid/ibid/bench, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/server, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/internal/pipeline/rpc, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/store, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/tokens, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/internal/pipeline, desc: "imports run one way: see CONTRIBUTING.md" }
            - { pkg: github.com/ibid/ibid/internal/local/daemon, desc: "imports run one way: see CONTRIBUTING.md" }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
