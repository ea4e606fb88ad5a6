package wire_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/wire"
)

const (
	streamType = "text/event-stream; charset=utf-8"
	jsonType   = "application/json"
	bound      = `{"type":"error","error":{"message":"The block is bound to a different conversation."}}`
)

// A reply of which want is zero says nothing of usage.
var replies = []struct {
	path, contentType string
	status            int
	text              string
	want              llm.Usage
}{
	{
		messagesPath, streamType, http.StatusOK,
		`: ping

event: message_start
data: {"message":{"input_transformations":[],"usage":{"input_tokens":5,"cache_read_input_tokens":70,
data: "cache_creation_input_tokens":30,"cache_creation":{"ephemeral_1h_input_tokens":20},"output_tokens":1}}}

data: {"delta":{"text":"\"usage\":{\"output_tokens\":99}"}}

data:{"type":"message_delta","usage":{"input_tokens":null,"output_tokens":9}}

`,
		llm.Usage{Input: 5, CacheRead: 70, CacheWrite: 30, CacheWriteHour: 20, Output: 9},
	},
	{
		messagesPath, jsonType, http.StatusOK,
		`{"input_transformations":[{"reason":"prefix_binding_mismatch"}],"usage":{"input_tokens":5}}`,
		llm.Usage{Input: 5, ThinkingVoided: true},
	},
	{
		messagesPath, jsonType, http.StatusOK,
		`{"input_transformations":[{"reason":"model_binding_mismatch"}],"usage":{"input_tokens":5}}`,
		llm.Usage{Input: 5},
	},
	{messagesPath, jsonType, http.StatusBadRequest, bound, llm.Usage{ThinkingVoided: true}},
	{messagesPath, jsonType, http.StatusBadRequest, `{"error":{"message":"too long"}}`, llm.Usage{}},
	{messagesPath, "text/html", http.StatusBadGateway, `<p>"usage"</p>`, llm.Usage{}},
	{messagesPath + "/count_tokens", jsonType, http.StatusOK, `{"usage":{"input_tokens":5}}`, llm.Usage{}},
	{"/v1/embeddings", jsonType, http.StatusOK, `{"usage":{"prompt_tokens":5}}`, llm.Usage{}},
	{
		chatPath, streamType, http.StatusOK,
		`data: {"usage":{"prompt_tokens":90,"prompt_tokens_details":{"cached_tokens":64},"completion_tokens":3}}

data: {"usage":null}

data: [DONE]
`,
		llm.Usage{Input: 26, CacheRead: 64, Output: 3},
	},
	{chatPath, streamType, http.StatusOK, `data: {"usage":{"prompt_tokens":9`, llm.Usage{}},
	{
		responsesPath, "", http.StatusOK,
		`event: response.completed
data: {"response":{"usage":{"input_tokens":90,"output_tokens":3,
data: "input_tokens_details":{"cached_tokens":64,"cache_write_tokens":20}}}}`,
		llm.Usage{Input: 6, CacheRead: 64, CacheWrite: 20, Output: 3},
	},
	{
		geminiPath, jsonType, http.StatusOK,
		` [{"usageMetadata":{"promptTokenCount":90}},

{"usageMetadata":{"promptTokenCount":90,"cachedContentTokenCount":64,"candidatesTokenCount":3,"thoughtsTokenCount":4}}]`,
		llm.Usage{Input: 26, CacheRead: 64, Output: 7},
	},
	{
		"/v1internal:streamGenerateContent", streamType, http.StatusOK,
		`data: {"response":{"usageMetadata":{"promptTokenCount":90}}}` + "\n\n" + `data: {"usageMetadata":{}}`,
		llm.Usage{Input: 90},
	},
}

func usageIn(t *testing.T, reader *wire.UsageReader, status int, text string, chunkSize int) (llm.Usage, bool) {
	t.Helper()
	for chunk := range slices.Chunk([]byte(text), chunkSize) {
		if n, err := reader.Write(chunk); n != len(chunk) || err != nil {
			t.Fatalf("wrote %d of %d bytes: %v", n, len(chunk), err)
		}
	}
	return reader.Usage(status)
}

func TestUsageHoweverTheReplyIsCut(t *testing.T) {
	for _, reply := range replies {
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			for _, chunkSize := range []int{1, 7, 4096} {
				text := strings.ReplaceAll(reply.text, "\n", lineEnd)
				got, found := usageIn(t, wire.NewUsageReader(reply.path, reply.contentType), reply.status, text, chunkSize)
				if got != reply.want || found != (reply.want != llm.Usage{}) {
					t.Errorf("%q in chunks of %d: %+v, %v", text, chunkSize, got, found)
				}
			}
		}
	}
}

func TestAnEventThatIsTooLargeIsPassedOver(t *testing.T) {
	text := `data: {"usage":{"input_tokens":99},"image":"` + strings.Repeat("x", 9<<20) + `"}` + "\n\n" +
		`data: {"usage":{"input_tokens":5}}`
	got, _ := usageIn(t, wire.NewUsageReader(messagesPath, streamType), http.StatusOK, text, 32<<10)
	if got.Input != 5 {
		t.Errorf("got %+v", got)
	}
}

func FuzzUsage(f *testing.F) {
	for _, reply := range replies {
		f.Add(reply.path, reply.text)
	}
	f.Fuzz(func(t *testing.T, path, text string) {
		whole, _ := usageIn(t, wire.NewUsageReader(path, streamType), http.StatusOK, text, len(text)+1)
		cut, _ := usageIn(t, wire.NewUsageReader(path, streamType), http.StatusOK, text, 1)
		if whole != cut {
			t.Errorf("%+v whole, %+v byte by byte", whole, cut)
		}
	})
}
