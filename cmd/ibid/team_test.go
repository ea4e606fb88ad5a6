//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/testing/testrequest"
	"github.com/ibid/ibid/internal/text/marker"
)

// holder calls a shared service over gRPC with one token.
type holder struct {
	ibidv1.IbidServiceClient
	t    *testing.T
	conn *grpc.ClientConn
}

func (s shared) holderOf(token string) holder {
	withToken := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, next grpc.UnaryInvoker, options ...grpc.CallOption) error {
		return next(metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token), method, request, reply, conn, options...)
	}
	conn, err := grpc.NewClient(strings.TrimPrefix(s.url, "http://"),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithUnaryInterceptor(withToken))
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { conn.Close() })
	return holder{ibidv1.NewIbidServiceClient(conn), s.t, conn}
}

// send returns the answer to the last of the bodies.
func (h holder) send(session string, bodies ...[]byte) (last *ibidv1.TransformConversationResponse) {
	h.t.Helper()
	for _, body := range bodies {
		var err error
		if last, err = testrequest.Send(h.t.Context(), ibidv1.NewConversationServiceClient(h.conn), session, body); err != nil {
			h.t.Fatal(err)
		}
	}
	return last
}

// bill reports a million input tokens of an unknown model, which cost 3.
func (h holder) bill(session string) {
	h.t.Helper()
	_, err := h.ReportContext(h.t.Context(), &ibidv1.ReportContextRequest{
		Session: session, Settings: &ibidv1.Settings{Project: "/private-project", Host: "private-host"},
		Usage: &ibidv1.Usage{Receipt: "r", Model: "private-model", InputTokens: 1e6},
	})
	if err != nil {
		h.t.Fatal(err)
	}
}

func (s shared) appendToConfig(text string) {
	writeFile(s.t, s.home, "config.toml", readFile(s.t, filepath.Join(s.home, "config.toml"))+text)
}

// addToken makes a token while the service runs.
func (s shared) addToken(args ...string) string {
	made := s.run("", append([]string{"token"}, args...)...)
	s.appendToConfig(made.stdout)
	return strings.TrimSpace(strings.TrimPrefix(made.stderr, "IBID_TOKEN="))
}

func TestTokenMakesATenantForEachName(t *testing.T) {
	s, names := newShell(t), []string{"ana", `b "en" # \`, "陈"}
	made := s.run("", append([]string{"token"}, names...)...)
	loaded := config.Load(writeFile(t, s.home, "config.toml", made.stdout))
	lines := strings.Split(strings.TrimSpace(made.stderr), "\n")
	if len(lines) != len(names) {
		t.Fatalf("%+v", made)
	}
	for i, line := range lines {
		token, name, _ := strings.Cut(strings.TrimPrefix(line, "IBID_TOKEN="), " # ")
		if tenant, _ := loaded.TenantWith(token); tenant.Name != names[i] || name != names[i] {
			t.Errorf("%q is the token of %q", line, tenant.Name)
		}
	}
	wantAll(t, s.fails("token"), "needs a name")
	wantAll(t, s.fails("token", "ana", "ben", "ana"), "twice")
	wantAll(t, s.fails("token", "ana", hostileName), "one line")
}

func TestNoTenantReachesAnothersConversation(t *testing.T) {
	s := newShared(t, false, "")
	a, b := s.holderOf(s.tokens["a"]), s.holderOf(s.tokens["b"])
	text := testrequest.File("alpha")
	requests := testrequest.Conversation(text)
	folded := a.send("s", requests[:2]...)
	id := marker.IDs(string(folded.GetBody()))[0]
	a.bill("s")

	if got := decode[report.Report](t, s.as(s.tokens["b"], "", "report", "--json").stdout); got.Sessions != 0 || got.Budgets.Today.Tokens != 0 {
		t.Errorf("b's report has %+v", got)
	}
	if page, err := b.GetReport(t.Context(), &ibidv1.GetReportRequest{Page: true}); err != nil || bytes.Contains(page.GetPage(), []byte("private-")) {
		t.Errorf("b's page has a's session: %v", err)
	}
	if _, err := b.Forget(t.Context(), &ibidv1.ForgetRequest{Sessions: []string{"s"}}); status.Code(err) != codes.InvalidArgument {
		t.Errorf("b's forget: %v", err)
	}
	// a's request goes on with a's marker, and the same one from b was never rewritten.
	if body := b.send("s", requests[2]).GetBody(); len(body) > 0 {
		t.Errorf("b got a's rewrites: %s", body)
	}
	wantAll(t, string(a.send("s", requests[2]).GetBody()), id)

	// A marker without its source gets its text back, but only for its own tenant.
	orphan := marker.Format(id, "a marker", marker.NoIntroduction)
	for tenant, want := range map[string]int{"a": 1, "b": 0} {
		h := s.holderOf(s.tokens[tenant])
		live := &ibidv1.LiveList{Items: []*ibidv1.Item{{Text: []byte(orphan), Tool: "read", CallId: "o"}}}
		restored, err := h.ReportContext(t.Context(), &ibidv1.ReportContextRequest{Session: "s", Evidence: &ibidv1.Evidence{Live: live}})
		if err != nil || len(restored.GetOrphans()) != want {
			t.Errorf("%s's orphans: %v, %v", tenant, restored, err)
		}
		verdict, err := h.CheckToolCall(t.Context(), &ibidv1.CheckToolCallRequest{
			Session: "s", Tool: "write", Arguments: fmt.Appendf(nil, `{"content":%q}`, orphan),
		})
		if err != nil || min(len(verdict.GetBlockReason()), 1) != want {
			t.Errorf("%s's call with the marker: %v, %v", tenant, verdict, err)
		}
	}
}

func TestATenantsSettingsActOnItAlone(t *testing.T) {
	s := newShared(t, false, "retire = true\n[tenant.budget]\nday_cost = 2\naction = 'refuse'\n")
	s.tokens["b again"] = s.addToken("b")
	s.tokens["watched"] = s.addToken("watched")
	s.appendToConfig("profile = 'observe'\n")
	s.tokens["held out"] = s.addToken("held out")
	s.appendToConfig("holdout_percent = 90\n")
	session := "s"
	for !config.Share(90).Has(session) {
		session += "s"
	}
	for tenant, want := range map[string]struct{ folds, retires, refuses bool }{
		"a": {folds: true}, "b again": {true, true, true}, "watched": {}, "held out": {},
	} {
		h := s.holderOf(s.tokens[tenant])
		body := string(h.send(session, testrequest.Conversation(testrequest.File("alpha"))...).GetBody())
		if want.folds != (body != "") || want.retires != marker.Retires(body) {
			t.Errorf("%s sent %.600s", tenant, body)
		}
		h.bill(session)
		prompt, err := h.TransformPrompt(t.Context(), &ibidv1.TransformPromptRequest{Session: session, Text: []byte("Go on.")})
		whole := h.send("next", testrequest.Body("gpt-5"))
		if err != nil || want.refuses != (prompt.GetBlockReason() != "") || want.refuses != (whole.GetBlockReason() != "") {
			t.Errorf("%s's prompts: %v, %v, %v", tenant, prompt, whole, err)
		}
		got := decode[report.Report](t, s.as(s.tokens[tenant], "", "report", "--json").stdout)
		if want.refuses != (got.DayCostLimit == 2) || want.refuses != (got.Budgets.Action == config.RefuseAction) {
			t.Errorf("%s's report has %+v", tenant, got.Budgets)
		}
	}
}
