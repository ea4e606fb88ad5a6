package rpc

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/store"
)

// Guard keeps one bad call from ending every session's service.
func Guard(
	ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler,
) (response any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a call panicked", "method", info.FullMethod, "cause", cause, "stack", string(debug.Stack()))
			response, err = nil, status.Error(codes.Internal, "the service hit a bug; its log has the details")
		}
	}()
	response, err = handler(ctx, request)
	return response, StatusOf(err)
}

// StatusOf is the one place where errors become gRPC codes. It never gives Unimplemented:
// see the rule at service.
func StatusOf(err error) error {
	if s, isStatus := status.FromError(err); isStatus && s.Code() != codes.Unimplemented {
		return err
	}
	code := codes.Internal
	switch {
	case errors.Is(err, pipeline.ErrInvalid):
		code = codes.InvalidArgument
	case errors.Is(err, pipeline.ErrUnknownID):
		code = codes.NotFound
	case errors.Is(err, store.ErrCorrupt), errors.Is(err, store.ErrMissing):
		code = codes.DataLoss
	case errors.Is(err, store.ErrFull):
		code = codes.ResourceExhausted
	case errors.Is(err, store.ErrStale):
		code = codes.Aborted
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return status.FromContextError(err).Err()
	}
	return status.Error(code, strings.ToValidUTF8(err.Error(), "?"))
}
