package client_test

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/ibid/ibid/client"
)

// lastRequest keeps a request, and dials nothing.
type lastRequest struct{ *http.Request }

func (l *lastRequest) RoundTrip(request *http.Request) (*http.Response, error) {
	l.Request = request
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func TestATransportsRequestCanBeRepeatedAndTheCallersIsUntouched(t *testing.T) {
	exchange := func(id string) string {
		return `,{"role":"assistant","tool_calls":[{"id":"` + id + `","function":{"name":"` + id + `","arguments":"{}"}}]}` +
			`,{"role":"tool","tool_call_id":"` + id + `","content":` + strconv.Quote(listing("north")) + `}`
	}
	body := `{"messages":[{"role":"user","content":"Look."}` + exchange("a") + exchange("b") + `]}`
	for authorization, folds := range map[string]bool{"Bearer key": true, "AWS4-HMAC-SHA256 Credential=x": false} {
		var sent lastRequest
		transport := newClient(t, client.Options{Conn: newLink()}).Transport(&sent)
		const url = "https://model.test/v1/chat/completions"
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
		request.Header.Set("Authorization", authorization)
		request.Header.Set("Digest", "of the original")
		reply, err := transport.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		reply.Body.Close()
		first, _ := io.ReadAll(sent.Body)
		again, _ := sent.GetBody()
		second, _ := io.ReadAll(again)
		if strings.Contains(string(first), "[ibid ") != folds || string(second) != string(first) {
			t.Errorf("%s: sent %d bytes of %d, then %d", authorization, len(first), len(body), len(second))
		}
		if int(sent.ContentLength) != len(first) || int(request.ContentLength) != len(body) || len(request.Header) != 2 {
			t.Errorf("%s: a length is wrong, or the caller's request was changed", authorization)
		}
	}
}
