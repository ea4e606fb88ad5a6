package client

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/local/launch"
)

// replace stops a service that lacks a method, and reports whether it has gone. Other
// sessions use that service, so a client does this once at most, and only if another
// release would take its place.
func (l *localService) replace(ctx context.Context, socket string) bool {
	if l.binary == "" || l.replaced.Load() {
		return false
	}
	running, err := l.describe(ctx, socket)
	if err != nil && status.Code(err) != codes.Unimplemented {
		return status.Code(err) == codes.Unavailable
	}
	next, err := launch.VersionOf(l.binary)
	if err != nil || next == running.GetVersion() || l.replaced.Swap(true) {
		return false
	}
	err = l.try(ctx, socket, ibidv1.IbidService_Stop_FullMethodName, &ibidv1.StopRequest{}, &ibidv1.StopResponse{}, nil)
	if err != nil {
		return status.Code(err) == codes.Unavailable
	}
	for ctx.Err() == nil {
		// Another client may already have started the next one.
		now, err := l.describe(ctx, socket)
		if status.Code(err) == codes.Unavailable || err == nil && now.GetPid() != running.GetPid() {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return false
}

func (l *localService) describe(ctx context.Context, socket string) (*ibidv1.GetStatusResponse, error) {
	response := &ibidv1.GetStatusResponse{}
	err := l.try(ctx, socket, ibidv1.IbidService_GetStatus_FullMethodName, &ibidv1.GetStatusRequest{}, response, nil)
	return response, err
}
