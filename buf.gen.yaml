version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: module=github.com/ibid/ibid
  - local: protoc-gen-go-grpc
    out: .
    opt: module=github.com/ibid/ibid
