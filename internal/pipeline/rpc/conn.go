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

// Conn calls the server in this process.
func (s *Server) Conn() grpc.ClientConnInterface { return localConn{s.service, s.schedule} }

type localConn struct {
	service  *service
	schedule *schedule // nil if calls bring no collection
}

func (c localConn) Invoke(ctx context.Context, method string, request, reply any, _ ...grpc.CallOption) error {
	if c.schedule != nil {
		defer c.schedule.noteCall()
	}
	for _, candidate := range ibidv1.IbidService_ServiceDesc.Methods {
		if candidate.MethodName != path.Base(method) {
			continue
		}
		response, err := candidate.Handler(c.service, ctx, func(into any) error {
			proto.Merge(into.(proto.Message), request.(proto.Message))
			return nil
		}, guard)
		if err == nil {
			proto.Merge(reply.(proto.Message), response.(proto.Message))
		}
		return err
	}
	return status.Errorf(codes.Unimplemented, "unknown method %s", method)
}

func (localConn) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, status.Error(codes.Unimplemented, "the API has no streams")
}
