package client_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/boltstore"
)

type fault int

const (
	noFault fault = iota
	absent
	// replyLost means that the service did its work, and the caller had given up.
	replyLost
)

// deployment is a service on a bbolt file, and a client that reaches it over a line that can fail.
type deployment struct {
	fail   func(format string, arguments ...any)
	folder string
	now    time.Time
	store  store.Store
	server *server.Server
	client *client.Client
	fault  fault
}

func deploy(folder string, fail func(string, ...any)) *deployment {
	d := &deployment{folder: folder, fail: fail, now: time.Now()}
	d.configure("")
	d.restartClient()
	return d
}

func newDeployment(t *testing.T) *deployment {
	d := deploy(t.TempDir(), t.Fatalf)
	t.Cleanup(func() { d.store.Close() })
	return d
}

func (d *deployment) must(err error) {
	if err != nil {
		d.fail("%v", err)
	}
}

// configure also restarts the service.
func (d *deployment) configure(text string) {
	d.must(os.WriteFile(filepath.Join(d.folder, "config.toml"), []byte(text), 0o600))
	d.restartService()
}

func (d *deployment) restartService() {
	if d.store != nil {
		d.must(d.store.Close())
	}
	s, err := boltstore.Open(filepath.Join(d.folder, "store.db"))
	d.must(err)
	now := d.now
	d.store = s
	d.server = server.New(s, server.Options{ConfigFile: filepath.Join(d.folder, "config.toml"), Now: func() time.Time { return now }})
}

func (d *deployment) restartClient() {
	c, err := client.New(client.Options{Conn: d, Home: filepath.Join(d.folder, "home"), Timeout: time.Minute})
	d.must(err)
	d.client = c
}

func (d *deployment) loseJournal() {
	d.must(os.RemoveAll(filepath.Join(d.folder, "home")))
	d.restartClient()
}

func (d *deployment) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	if d.fault == absent {
		return status.Error(codes.Unavailable, "absent")
	}
	err := d.server.Conn().Invoke(ctx, method, request, reply, options...)
	if d.fault == replyLost {
		return status.Error(codes.DeadlineExceeded, "late")
	}
	return err
}

func (d *deployment) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, status.Error(codes.Unimplemented, "no streams")
}

func rows(name string, from, to int) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&text, "%s%d = measure(%s, sample, limit+%d)\n", name, n, name, n*7)
	}
	return text.String()
}

// hits is a search's output, which tidy rewrites.
func hits(name string, from, to int) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&text, "services/billing/%s.go:%d:%s", name, n, rows(name, n, n))
	}
	return text.String()
}

// talk is a host's history.
type talk struct {
	*testing.T
	*deployment
	client.Conversation
	outcome client.Outcome
}

func newTalk(t *testing.T) *talk {
	k := &talk{T: t, deployment: newDeployment(t)}
	k.WayBack = client.ByExpandTool
	k.say(client.KindUserMessage, "Fix it.")
	return k
}

func (k *talk) say(kind client.Kind, text string) {
	k.Messages = append(k.Messages, client.Message{Kind: kind, Blocks: []string{text}})
}

// ran adds a call and its result, and returns the result's index.
func (k *talk) ran(command, text string) int {
	id := fmt.Sprint("call_", len(k.Messages))
	arguments, _ := json.Marshal(map[string]string{"command": command})
	k.Messages = append(k.Messages,
		client.Message{Kind: client.KindToolInput, CallID: id, Tool: "bash", Arguments: arguments},
		client.Message{Kind: client.KindResult, CallID: id, Blocks: []string{text}})
	return len(k.Messages) - 1
}

func (k *talk) send() []string {
	k.Helper()
	var messages []client.Message
	messages, k.outcome = k.client.TransformConversation(k.Context(), k.Conversation)
	if (k.outcome.Err != nil) != (k.fault != noFault) {
		k.Fatal(k.outcome.Err)
	}
	var texts []string
	for _, m := range messages {
		texts = append(texts, strings.Join(m.Blocks, "|"))
	}
	return texts
}

func (k *talk) Context() context.Context { return k.T.Context() }

// step runs a command and sends the request, and returns the result as it went.
func (k *talk) step(command, text string) string {
	k.Helper()
	at := k.ran(command, text)
	return k.send()[at]
}

func (k *talk) wantMarkers(text string, want int) {
	k.Helper()
	if got := len(dedup.MarkerIDs(text)); got != want {
		k.Fatalf("%d markers, want %d, in:\n%s", got, want, text)
	}
}

func TestOnlyTheMarkersOfAMaskedSourceGetTheirTextBack(t *testing.T) {
	for _, hasJournal := range []bool{true, false} {
		k, a, b, c := newTalk(t), rows("a", 1, 20), rows("b", 1, 20), rows("c", 1, 20)
		k.step("cat a", a)
		k.step("cat b", b)
		k.wantMarkers(k.step("cat a b c", a+b+c), 2)
		onlyC := k.step("cat c", c)
		k.wantMarkers(onlyC, 1)
		tidied := k.step("grep -rn x .", hits("d", 1, 9))
		k.Messages[2].Blocks = []string{"[cleared]"}
		for range 2 {
			if !hasJournal {
				k.loseJournal()
				k.restartService()
			}
			sent := k.send()
			k.wantMarkers(sent[6], 1)
			if !strings.HasPrefix(sent[6], a) || sent[8] != onlyC || sent[10] != tidied || tidied == hits("d", 1, 9) || k.outcome.ChangedHistory {
				t.Fatalf("journal %v: %q", hasJournal, sent)
			}
			k.ran("true", "ok")
		}
		// The second source goes later, and the text that came from the third result still stands.
		k.Messages[4].Blocks = []string{"[cleared]"}
		if sent := k.send(); sent[6] != a+b+c || sent[8] != onlyC {
			t.Fatalf("journal %v: %q", hasJournal, sent)
		}
	}
}

func TestAMarkerInsideALineGetsItsTextBack(t *testing.T) {
	k, passage := newTalk(t), strings.ReplaceAll(rows("a", 1, 20), "\n", " ")
	hit := "[2] (0.71) " + passage + "and more"
	k.step("./search one", "[1] (0.83) "+passage+"at last")
	folded := k.step("./search two", hit)
	k.wantMarkers(folded, 1)
	k.Messages[2].Blocks = []string{"[cleared]"}
	if sent := k.send(); !strings.HasPrefix(folded, "[2] (0.71) ") || sent[4] != hit {
		t.Errorf("%q became %q", folded, sent[4])
	}
}

func TestResultsOfOneTurnFoldAgainstEachOther(t *testing.T) {
	k, text := newTalk(t), rows("a", 1, 20)
	k.ran("cat a", text)
	k.ran("cat b", text)
	k.Messages[2], k.Messages[3] = k.Messages[3], k.Messages[2]
	sent := k.send()
	k.wantMarkers(sent[3], 0)
	k.wantMarkers(sent[4], 1)
}

func TestAResultThatIsSentTwiceUnderOneIDIsNotFoldedAgainstItself(t *testing.T) {
	k, text := newTalk(t), rows("a", 1, 20)
	k.step("cat a", text)
	k.say(client.KindAssistantMessage, "Done.")
	k.Messages = slices.Insert(k.Messages, 2, k.Messages[2])
	if sent := k.send(); sent[2] != text || sent[3] != text {
		t.Errorf("%q", sent)
	}
}

func TestAMarkerNamesOnlyAWayBackThatTheModelHas(t *testing.T) {
	for way, want := range map[client.WayBack]string{
		client.ByAskingAgain: "make the same call again]", client.ByShell: "text, run: ibid expand ", client.ByExpandTool: "ibid_expand tool]",
	} {
		k, text := newTalk(t), rows("a", 1, 20)
		k.WayBack = way
		k.configure("profile = 'lean'\n[lean]\nmax_lines = 30")
		k.step("cat a", text)
		if got := k.step("cat b", text); !strings.Contains(got, want) {
			t.Errorf("way %d: %s", way, got)
		}
		k.loseJournal()
		if got := k.step("cat c", text); strings.Contains(got, "To get the text") {
			t.Errorf("way %d is explained twice: %s", way, got)
		}
		long := rows("long", 1, 90)
		if got := k.step("cat long", long); (got == long) != (way == client.ByAskingAgain) {
			t.Errorf("way %d: lean gave:\n%s", way, got)
		}
	}
}

func TestNoNewMarkerWhereTheProviderMayClearItsSource(t *testing.T) {
	k, text := newTalk(t), rows("a", 1, 20)
	k.step("cat a", text)
	folded := k.step("cat b", text)
	k.MayBeCleared = true
	k.ran("cat c", text)
	if sent := k.send(); sent[4] != folded || sent[6] != text {
		t.Errorf("%q", sent)
	}
}

func TestRecalledTextIsFoldedOnlyInsideItsTags(t *testing.T) {
	k, memory := newTalk(t), rows("fact", 1, 20)
	k.configure("[messages]\ntags = ['relevant-memories']")
	prompt := "Mind the <relevant-memories> tag.\n" + memory + "<relevant-memories n='1'>\n" + memory + "</relevant-memories>\n" + memory
	k.Messages[0].Blocks = []string{"<relevant-memories>\n" + memory + "</relevant-memories>"}
	var first string
	for turn := range 5 {
		k.say(client.KindAssistantMessage, "Yes.")
		k.say(client.KindUserMessage, prompt)
		sent := k.send()
		got := sent[len(sent)-1]
		k.wantMarkers(got, 1)
		if strings.Count(got, memory) != 2 || !strings.Contains(got, "n='1'>\n[ibid ") || turn > 0 && sent[2] != first {
			t.Fatalf("turn %d: %s", turn, got)
		}
		first = sent[2]
	}
	k.configure("")
	k.loseJournal()
	if sent := k.send(); sent[2] != first {
		t.Errorf("without the setting, the message went as:\n%s", sent[2])
	}
}

func TestRedactionOutranksWhatWasSent(t *testing.T) {
	const secret = "Wq83kdLp0zXv"
	text := rows("a", 1, 9) + "postgres://app:" + secret + "@db.example.com/shop\n"
	k := newTalk(t)
	k.step("cat a", text)
	k.configure("[redact]\nenabled = true")
	k.ran("cat .env", text+"ONLY_IN_THE_FILE=1\n")
	k.say(client.KindUserMessage, text)
	sent := k.send()
	if strings.Contains(strings.Join(sent, ""), secret) || !k.outcome.ChangedHistory {
		t.Fatalf("%+v: %q", k.outcome, sent)
	}
	if again := k.send(); !slices.Equal(again, sent) || k.outcome.ChangedHistory {
		t.Errorf("%+v: %q", k.outcome, again)
	}
	k.fault = absent
	if withheld := k.send(); withheld != nil || !k.outcome.Withheld {
		t.Errorf("without the service: %q", withheld)
	}
	k.fault = noFault
	if body, outcome := k.client.TransformRequest(t.Context(), client.Request{Path: "/v1/messages", Body: []byte("{")}); body != nil || !outcome.Withheld {
		t.Errorf("a request that cannot be read: %+v", outcome)
	}
	k.configure("[redact]\nenabled = false")
	if again := k.send(); !slices.Equal(again, sent) {
		t.Errorf("with redaction off again: %q", again)
	}
	for _, kept := range k.journalTexts() {
		if strings.Contains(kept, "ONLY_IN_THE_FILE") {
			t.Error("the journal has the text of a credential file")
		}
	}
}

func (k *talk) journalTexts() (texts []string) {
	paths, _ := filepath.Glob(filepath.Join(k.folder, "home", "sent", "*"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		k.must(err)
		for line := range strings.FieldsSeq(string(data)) {
			var read struct{ Entries []struct{ Blocks [][]byte } }
			k.must(json.Unmarshal([]byte(line), &read))
			for _, entry := range read.Entries {
				for _, block := range entry.Blocks {
					texts = append(texts, string(block))
				}
			}
		}
	}
	return texts
}

func TestForgettingASessionClearsTheJournal(t *testing.T) {
	k := newTalk(t)
	k.step("grep -rn x .", hits("a", 1, 9))
	if len(k.journalTexts()) != 1 {
		t.Fatalf("the journal has %q", k.journalTexts())
	}
	_, err := k.client.Forget(t.Context(), k.outcome.Session)
	if kept := k.journalTexts(); err != nil || len(kept) > 0 {
		t.Errorf("%v, and the journal has %q", err, kept)
	}
}

func TestARewriteOutlivesTheHorizonASnapshotAndARewind(t *testing.T) {
	k := newTalk(t)
	k.configure("horizon_tokens = 300")
	k.Session = "s"
	tidied := k.step("grep -rn x .", hits("a", 1, 9))
	branch := slices.Clone(k.Messages)
	for i := range 200 {
		k.Messages = k.Messages[:1]
		k.step(fmt.Sprint("cat ", i), rows("b", i, i+20))
	}
	k.now = k.now.Add(24 * time.Hour)
	k.restartService()
	k.must(k.server.Collect(t.Context()))
	k.loseJournal()
	archive, err := k.store.Read(t.Context(), store.Session{Tenant: store.DefaultTenant, ID: "s"})
	if err != nil || archive.Logs[0].Restart == 0 {
		t.Fatalf("no snapshot was taken: %v", err)
	}
	k.Messages = branch
	k.say(client.KindAssistantMessage, "So.")
	if got := k.send()[2]; got != tidied || got == hits("a", 1, 9) {
		t.Errorf("it went as:\n%s", got)
	}
}

func TestAReportCountsAWholeRequestOnce(t *testing.T) {
	k, text := newTalk(t), rows("a", 1, 20)
	k.step("cat a", text)
	k.step("cat b", text)
	saved := k.outcome.TokensIn - k.outcome.TokensOut
	k.send()
	// The service folds this one, and the model gets it whole.
	k.fault = replyLost
	k.step("cat c", text)
	k.fault = noFault
	k.step("true", "ok")
	response, err := ibidv1.NewIbidServiceClient(k).GetReport(t.Context(), &ibidv1.GetReportRequest{})
	k.must(err)
	var report struct {
		Results  int
		In       int `json:"tokens_in"`
		Out      int `json:"tokens_out"`
		Restored int `json:"restored_tokens"`
	}
	k.must(json.Unmarshal(response.Json, &report))
	if report.Results != 4 || saved <= 0 || report.In-report.Out-report.Restored != saved {
		t.Errorf("%+v, want %d saved", report, saved)
	}
}

func TestAProxyLeavesAloneWhatAPluginHasHandled(t *testing.T) {
	d, text := newDeployment(t), rows("a", 1, 20)
	plugin := d.client.Context("plugin", client.MainContext)
	history := []turn{{text: "Fix it."}}
	for _, id := range []string{"toolu_01AaaaaaaaaaaaaaaaaA", "toolu_01BbbbbbbbbbbbbbbbbB"} {
		// The plugin passes it on whole, as one that only observes does.
		plugin.TransformToolResult(t.Context(), client.ToolResult{Tool: "bash", CallID: id, Text: text, CannotReplace: true})
		history = append(history, turn{id: id, command: "cat " + id, text: text})
		body := bodyOf(history)
		sent, outcome := d.client.TransformRequest(t.Context(), client.Request{Path: messagesPath, Body: body, Relayed: true})
		if string(sent) != string(body) || outcome.Session != "" || outcome.Err != nil {
			t.Fatalf("%+v: %s", outcome, sent)
		}
	}
}

func TestCountingTokensRecordsNothing(t *testing.T) {
	d, text := newDeployment(t), rows("a", 1, 20)
	body := bodyOf([]turn{{text: "Fix it."}, {id: "1", command: "cat a", text: text}, {id: "2", command: "cat b", text: text}})
	sent, outcome := d.client.TransformRequest(t.Context(), client.Request{Path: messagesPath + "/count_tokens", Body: body})
	sessions, err := d.store.Sessions(t.Context(), store.DefaultTenant)
	if len(dedup.MarkerIDs(string(sent))) != 1 || outcome.Err != nil || err != nil || len(sessions) > 0 {
		t.Errorf("%+v, sessions %q: %s", outcome, sessions, sent)
	}
}
