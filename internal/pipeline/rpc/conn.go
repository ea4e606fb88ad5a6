package rpc

import (
	"context"
	"path"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

// Conn calls a service in this process, with no socket.
type Conn struct {
	Service ibidv1.IbidServiceServer
	// AfterCall, if set, runs as each call ends.
	AfterCall func()
}

// Invoke implements grpc.ClientConnInterface.
func (c Conn) Invoke(ctx context.Context, method string, request, reply any, _ ...grpc.CallOption) error {
	if c.AfterCall != nil {
		defer c.AfterCall()
	}
	for _, candidate := range ibidv1.IbidService_ServiceDesc.Methods {
		if candidate.MethodName != path.Base(method) {
			continue
		}
		response, err := candidate.Handler(c.Service, ctx, func(into any) error {
			proto.Merge(into.(proto.Message), request.(proto.Message))
			return nil
		}, Guard)
		if err == nil {
			proto.Merge(reply.(proto.Message), response.(proto.Message))
		}
		return err
	}
	return status.Errorf(codes.Unimplemented, "unknown method %s", method)
}

// NewStream implements grpc.ClientConnInterface.
func (Conn) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, status.Error(codes.Unimplemented, "the API has no streams")
}
