version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: module=github.com/ibid/ibid
    exclude_types: [ibid.constants]
  - local: protoc-gen-go-grpc
    out: .
    opt: module=github.com/ibid/ibid
  - local: [go, run, ./scripts/protoc-gen-clients]
    out: .
    strategy: all
