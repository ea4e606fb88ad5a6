package pipeline_test

import (
	"crypto/rand"
	"encoding/json"
	"testing"

	"github.com/ibid/ibid/internal/text/jsonx"
)

// The count is the whole process's, so this test must not run in parallel.
func TestAJSONResultIsParsedOnceByAllStagesAndTheIndex(t *testing.T) {
	h := newHost(t)
	h.configure("profile = 'lean'\n[redact]\nenabled = true")
	// No stage changes this text, and no earlier test can have parsed it.
	document, err := json.Marshal(map[string]string{"run": rand.Text()[:8], "output": file("a", 20)})
	if err != nil {
		t.Fatal(err)
	}
	text := string(document)

	before := jsonx.BytesParsed()
	h.pass(h.shell("go test ./...", text))
	_, reply := h.try(h.read(file("a", 20)))
	parsed := int(jsonx.BytesParsed() - before)

	if len(reply.References) == 0 {
		t.Fatal("the JSON result did not become a source")
	}
	// The remainder is the calls' arguments.
	if times := parsed / len(text); times != 1 {
		t.Errorf("a result of %d bytes was parsed %d times", len(text), times)
	}
}
