//go:build unix

package clienttest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

var httpStatuses = map[codes.Code]int{
	codes.InvalidArgument:   http.StatusBadRequest,
	codes.NotFound:          http.StatusNotFound,
	codes.ResourceExhausted: http.StatusTooManyRequests,
	codes.Internal:          http.StatusInternalServerError,
	codes.DeadlineExceeded:  http.StatusGatewayTimeout,
}

// messagesOf returns an empty request and response. The API names them after their method.
func messagesOf(fullMethod string) (request, response proto.Message) {
	empty := func(suffix string) proto.Message {
		name := "ibid.v1." + fullMethod[strings.LastIndex(fullMethod, "/")+1:] + suffix
		kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(name))
		if err != nil {
			panic("a client called " + fullMethod)
		}
		return kind.New().Interface()
	}
	return empty("Request"), empty("Response")
}

func (f *faulty) serveGRPC(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	request, response := messagesOf(method)
	if err := stream.RecvMsg(request); err != nil {
		return err
	}
	if err := f.answer(stream.Context(), method, request, response); err != nil {
		return err
	}
	return stream.SendMsg(response)
}

// serveHTTP refuses a field that the API lacks, which the real service would ignore.
func (f *faulty) serveHTTP(w http.ResponseWriter, r *http.Request) {
	request, response := messagesOf(r.URL.Path)
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = protojson.Unmarshal(body, request)
	}
	if err == nil {
		err = f.answer(r.Context(), r.URL.Path, request, response)
	}
	failure := status.Convert(err)
	switch failure.Code() {
	case codes.OK:
		_, _ = io.WriteString(w, protojson.Format(response)) // the client may have left
	case codes.Unimplemented:
		// As the first release answers for a service that it lacks.
		http.NotFound(w, r)
	default:
		w.WriteHeader(max(httpStatuses[failure.Code()], http.StatusBadRequest))
		_ = json.NewEncoder(w).Encode(map[string]string{"message": failure.Message()})
	}
}
