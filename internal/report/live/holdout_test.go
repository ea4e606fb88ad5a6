package live_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/memstore"
)

func TestAHoldoutOnlyObservesItsShareAndTheReportComparesTheGroups(t *testing.T) {
	kept, path := memstore.New(), filepath.Join(t.TempDir(), "config.toml")
	var service *server.Server
	var c *client.Client
	configure := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		service = server.New(kept, server.Options{ConfigFile: path})
		c, _ = client.New(client.Options{Conn: service.Conn(), Timeout: time.Minute})
	}
	// The provider bills by the bytes that it is sent.
	play := func(session string, extra int) (folded bool) {
		reader, sent := c.Context(session, ""), 1000+extra
		reader.Saw(client.Item{Kind: client.KindUserMessage, Text: "Look."})
		for i, tool := range []string{"read", "cat"} {
			reply := reader.TransformToolResult(t.Context(), client.ToolResult{Tool: tool, CallID: fmt.Sprint(extra, i), Text: file})
			sent, folded = sent+len(reply.Text)/4, reply.Text != file
			if err := reader.ReportUsage(t.Context(), client.Usage{Model: "gpt-5", Input: sent, Output: 10}); err != nil {
				t.Fatal(err)
			}
		}
		return folded
	}
	reportNow := func() (r report.Report, text string) {
		response, err := ibidv1.NewIbidServiceClient(service.Conn()).GetReport(t.Context(), &ibidv1.GetReportRequest{})
		if err != nil || json.Unmarshal(response.GetJson(), &r) != nil {
			t.Fatal(err)
		}
		var printed strings.Builder
		if err := r.Print(&printed, report.View{}); err != nil {
			t.Fatal(err)
		}
		return r, strings.Join(strings.Fields(printed.String()), " ")
	}

	configure("")
	play("begun before", 0)
	configure("holdout_percent = 40")
	play("begun before", 1)
	held := 0
	for i := range 80 {
		session := fmt.Sprint("s", i)
		isHeld := config.Share(40).Has(session)
		if play(session, i) == isHeld {
			t.Fatalf("%s: held out and folded are both %v", session, isHeld)
		}
		if isHeld {
			held++
		}
		if i != 5 {
			continue
		}
		if _, text := reportNow(); !strings.Contains(text, "too few sessions to tell. A saving of") {
			t.Errorf("after six sessions:\n%s", text)
		}
	}
	r, text := reportNow()
	if o := r.Holdout; held < 22 || held > 42 || o.HeldOut != held || o.Treated != 80-held || o.Verdict != "saves" {
		t.Errorf("%d are held out, and the report has %+v", held, o)
	}
	for _, want := range []string{"less with ibid (", "Model calls for a prompt 2.0 2.0 +0.0% +0.0% to +0.0%", "Expansions in 100 model calls"} {
		if !strings.Contains(text, want) || strings.Contains(text, "Let ibid fold") {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}
