package server

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/rpc"
)

const (
	// largeRequest is the size from which requests take turns. Smaller ones never wait behind them.
	largeRequest = 1 << 20
	// maxAdmittedBytes bounds the large requests that are in memory at once.
	maxAdmittedBytes = 128 << 20
	// uploadTime keeps a sender that has stalled from holding its turn for good.
	uploadTime = time.Minute
	// A gRPC message follows a flag for compression, and its length.
	prefixBytes = 5
	// streamWindow is how much of a waiting request HTTP/2 lets in. A connection's window
	// is much larger, so that its other requests get past those that wait.
	streamWindow     = 1 << 20
	connectionWindow = 64 << 20
)

// allowance is a number of bytes that large requests share.
type allowance struct {
	free *semaphore.Weighted
	size int64
}

func newAllowance(size int64) allowance { return allowance{semaphore.NewWeighted(size), size} }

// take waits for the turn of a request with so many bytes.
func (a allowance) take(ctx context.Context, size int64) (release func(), err error) {
	if size < largeRequest {
		return func() {}, nil
	}
	size = min(size, a.size)
	if err := a.free.Acquire(ctx, size); err != nil {
		return nil, rpc.StatusOf(err)
	}
	return func() { a.free.Release(size) }, nil
}

// admitHTTP leaves a large body unread until there is room for it.
func (f *front) admitHTTP(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size := sizeOfBody(w, r)
		release, err := f.admitted.take(r.Context(), size)
		if err != nil {
			http.Error(w, "the request ended while it waited its turn", http.StatusServiceUnavailable)
			return
		}
		defer release()
		if size >= largeRequest {
			// The server lifts this once the body has been read, and every one of ours supports it.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadTime))
		}
		next.ServeHTTP(w, r)
	})
}

// sizeOfBody returns the most that a request's body can hold. What it reads to find that
// out it puts back. An error in reading comes again to whoever reads the rest.
func sizeOfBody(w http.ResponseWriter, r *http.Request) int64 {
	if r.ContentLength >= 0 {
		return min(r.ContentLength, ibidv1.MaxMessageBytes)
	}
	isGRPC := strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc")
	enough := int64(largeRequest)
	if isGRPC {
		enough = prefixBytes
	}
	head, _ := io.ReadAll(io.LimitReader(r.Body, enough))
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), r.Body), r.Body}
	switch {
	case int64(len(head)) < enough:
		return int64(len(head))
	case isGRPC:
		size := prefixBytes + int64(binary.BigEndian.Uint32(head[1:]))
		r.Body = http.MaxBytesReader(w, r.Body, size)
		return min(size, ibidv1.MaxMessageBytes)
	}
	return ibidv1.MaxMessageBytes
}

// messageStream is the part of grpc-go's stream that gives a message's length ahead of
// the message. Its interceptors and codecs see a message only once all of it is in memory.
type messageStream interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	RecvCompress() string
}

// admitGRPC returns the API with methods that leave a large message unread until there is room.
func (f *front) admitGRPC(api grpc.ServiceDesc) *grpc.ServiceDesc {
	api.Methods = slices.Clone(api.Methods)
	for i, method := range api.Methods {
		api.Methods[i].Handler = f.admitMessage(method.Handler)
	}
	return &api
}

func (f *front) admitMessage(next grpc.MethodHandler) grpc.MethodHandler {
	return func(api any, ctx context.Context, decode func(any) error, around grpc.UnaryServerInterceptor) (any, error) {
		stream, ok := grpc.ServerTransportStreamFromContext(ctx).(messageStream)
		if !ok || stream.RecvCompress() != "" {
			return next(api, ctx, decode, around)
		}
		size, err := readLength(stream)
		if err != nil {
			return nil, err
		}
		release, err := f.admitted.take(ctx, size)
		if err != nil {
			return nil, err
		}
		defer release()
		return next(api, ctx, func(into any) error { return readMessage(stream, size, into.(proto.Message)) }, around)
	}
}

func readLength(stream messageStream) (int64, error) {
	prefix := make([]byte, prefixBytes)
	if err := stream.ReadMessageHeader(prefix); err != nil {
		return 0, rpc.StatusOf(err)
	}
	size := int64(binary.BigEndian.Uint32(prefix[1:]))
	if size > ibidv1.MaxMessageBytes {
		return 0, status.Errorf(codes.ResourceExhausted, "the request is over %d MiB", ibidv1.MaxMessageBytes>>20)
	}
	return size, nil
}

func readMessage(stream messageStream, size int64, into proto.Message) error {
	parts, err := stream.Read(int(size))
	if err != nil {
		return rpc.StatusOf(err)
	}
	defer parts.Free()
	whole := parts.MaterializeToBuffer(mem.DefaultBufferPool())
	defer whole.Free()
	if err := proto.Unmarshal(whole.ReadOnlyData(), into); err != nil {
		return status.Errorf(codes.InvalidArgument, "read the request: %v", err)
	}
	return nil
}
