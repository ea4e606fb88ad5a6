# scripts/release runs this. Go stamps the version from git, so no flag sets it.
version: 2
project_name: ibid

before:
  hooks:
    - scripts/release-files build/release

builds:
  - main: ./cmd/ibid
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    # gRPC's trace pages execute templates, which makes the linker keep every unused method.
    tags: [grpcnotrace]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]

archives:
  - formats: [tar.gz]
    name_template: "ibid_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - LICENSE
      - README.md
      - docs/*.md
      - docs/images/*
      - examples/*
      - deploy/alerts.yml
      - deploy/dashboard.json
      - src: build/release/THIRD_PARTY_NOTICES.txt
        strip_parent: true
      - src: build/release/completions/*
        dst: completions
        strip_parent: true

checksum:
  name_template: checksums.txt

changelog:
  use: git

release:
  draft: true
