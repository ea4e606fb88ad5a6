//go:build unix

package client

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/testing/testbinary"
)

func newLocalService(t *testing.T) *localService {
	t.Parallel()
	local := &localService{home: home.Dir(testbinary.Home(t)), binary: testbinary.Path(t)}
	t.Cleanup(func() { local.Close() })
	return local
}

// callLaterMethod returns the id of the process that serves afterwards.
func callLaterMethod(t *testing.T, local *localService) uint32 {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err := local.Invoke(ctx, "/ibid.v1.IbidService/Later", &ibidv1.StopRequest{}, &ibidv1.StopResponse{})
	if status.Code(err) != codes.Unimplemented {
		t.Fatalf("got %v", err)
	}
	running, err := ibidv1.NewIbidServiceClient(local).GetStatus(ctx, &ibidv1.GetStatusRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return running.GetPid()
}

func TestAServiceIsNotReplacedByTheSameProgram(t *testing.T) {
	local := newLocalService(t)
	first := callLaterMethod(t, local)
	another := &localService{home: local.home, binary: local.binary}
	defer another.Close()
	for _, caller := range []*localService{local, another} {
		if pid := callLaterMethod(t, caller); pid != first {
			t.Errorf("process %d was replaced by %d", first, pid)
		}
	}
}

// otherRelease has only GetStatus and Stop.
type otherRelease struct {
	ibidv1.UnimplementedIbidServiceServer
	server  *grpc.Server
	stopped atomic.Bool
}

func (*otherRelease) GetStatus(context.Context, *ibidv1.GetStatusRequest) (*ibidv1.GetStatusResponse, error) {
	return &ibidv1.GetStatusResponse{Pid: 1, Version: "v0.0.1-other"}, nil
}

func (o *otherRelease) Stop(context.Context, *ibidv1.StopRequest) (*ibidv1.StopResponse, error) {
	o.stopped.Store(true)
	go o.server.GracefulStop()
	return &ibidv1.StopResponse{}, nil
}

func serveOtherRelease(t *testing.T, dir home.Dir) *otherRelease {
	t.Helper()
	listener, err := net.Listen("unix", dir.Path("ibid.sock"))
	if err != nil {
		t.Fatal(err)
	}
	other := &otherRelease{server: grpc.NewServer()}
	ibidv1.RegisterIbidServiceServer(other.server, other)
	go func() { _ = other.server.Serve(listener) }()
	t.Cleanup(other.server.Stop)
	return other
}

func TestAnotherReleaseIsReplacedOnlyOnce(t *testing.T) {
	local := newLocalService(t)
	first := serveOtherRelease(t, local.home)
	if callLaterMethod(t, local); !first.stopped.Load() {
		t.Error("the other release was left running")
	}
	// Another client's program may have taken over since.
	local.Close()
	local.home = home.Dir(testbinary.Home(t))
	second := serveOtherRelease(t, local.home)
	if callLaterMethod(t, local); second.stopped.Load() {
		t.Error("it stopped a second service")
	}
}
