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

// API is every method that the service has.
type API interface {
	ibidv1.IbidServiceServer
	ibidv1.ConversationServiceServer
	ibidv1.OperatorServiceServer
}

// Services describes the gRPC services that API is made of.
var Services = []grpc.ServiceDesc{
	ibidv1.IbidService_ServiceDesc, ibidv1.ConversationService_ServiceDesc, ibidv1.OperatorService_ServiceDesc,
}

// Conn calls a service in this process, with no socket.
type Conn struct {
	Service API
	// AfterCall, if set, runs as each call ends.
	AfterCall func()
}

// Invoke implements grpc.ClientConnInterface.
func (c Conn) Invoke(ctx context.Context, method string, request, reply any, _ ...grpc.CallOption) error {
	if c.AfterCall != nil {
		defer c.AfterCall()
	}
	var methods []grpc.MethodDesc
	for _, service := range Services {
		methods = append(methods, service.Methods...)
	}
	for _, candidate := range methods {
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
