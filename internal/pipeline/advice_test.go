package pipeline_test

import (
	"strings"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/rpc"
)

func wantAdvice(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s: got the advice %q, want %q", what, got, want)
	}
}

func TestAClientThatSendsNoEvidenceOrNoTextIsToldSo(t *testing.T) {
	h := newHost(t)
	first := h.read(file("a", 30))
	wantAdvice(t, "the first result", h.send(first, noRepeat).GetAdvice(), "")
	wantAdvice(t, "its retry", h.send(first, noRepeat).GetAdvice(), "")
	second := h.send(h.read(file("a", 30)), noRepeat)
	wantAdvice(t, "a second result", second.GetAdvice(), "receipt")

	confirming := h.read(file("a", 30))
	confirming.Evidence = &ibidv1.Evidence{Arrived: []*ibidv1.Item{{Receipt: second.GetReceipt()}}}
	wantAdvice(t, "one with evidence", h.send(confirming, folded).GetAdvice(), "")
	wantAdvice(t, "a parallel one", h.send(h.read(file("b", 30)), noRepeat).GetAdvice(), "")

	misplaced := h.read("")
	misplaced.Content = []*ibidv1.Block{{Kind: &ibidv1.Block_Opaque{Opaque: []byte(file("a", 30))}}}
	wantAdvice(t, "text in another field", h.send(misplaced, ibidv1.PassReason_PASS_REASON_SHORT).GetAdvice(), `"content"`)
}

func TestAWholeRequestThatCannotFoldIsToldSo(t *testing.T) {
	service := rpc.Service{Pipeline: newHost(t).pipeline}
	listing := func(message *ibidv1.Message) *ibidv1.TransformConversationRequest {
		conversation := &ibidv1.Conversation{Messages: []*ibidv1.Message{message}}
		return &ibidv1.TransformConversationRequest{Request: &ibidv1.TransformConversationRequest_Conversation{Conversation: conversation}}
	}
	unknownPath := &ibidv1.ProviderRequest{Path: "/v1/other", Body: []byte("{}")}
	for want, request := range map[string]*ibidv1.TransformConversationRequest{
		"":               listing(&ibidv1.Message{Blocks: [][]byte{[]byte("Hello.")}}),
		`"blocks"`:       listing(&ibidv1.Message{Arguments: []byte("Hello.")}),
		"cannot be read": {Request: &ibidv1.TransformConversationRequest_ProviderRequest{ProviderRequest: unknownPath}},
	} {
		response, err := service.TransformConversation(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		wantAdvice(t, request.String(), response.GetAdvice(), want)
	}
}
