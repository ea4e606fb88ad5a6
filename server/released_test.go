package server_test

import (
	"fmt"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/memstore"
)

// Clients of the first release restart the service whenever it answers Unimplemented.
func TestNoMethodOfTheFirstReleaseAnswersUnimplemented(t *testing.T) {
	cause := fmt.Errorf("a store behind gRPC: %w", status.Error(codes.Unimplemented, "not here"))
	r := serve(t, hookedStore{memstore.New(), func() error { return cause }}, server.Options{})
	wantStatus(t, errorOf(r.TransformToolResult(t.Context(), resultOf("ok"))), codes.Internal, "not here")
	for _, method := range []string{
		"TransformToolResult", "ReportContext", "Expand", "CheckToolCall", "TransformPrompt",
		"CountTokens", "GetReport", "Forget", "GetStatus", "Stop",
	} {
		err := r.conn.Invoke(t.Context(), "/ibid.v1.IbidService/"+method, &ibidv1.StopRequest{}, &ibidv1.StopResponse{})
		if status.Code(err) == codes.Unimplemented {
			t.Errorf("%s: %v", method, err)
		}
	}
}
