package client_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
)

var (
	anyMarker = regexp.MustCompile(`\[ibid (\d{12,}): [^\n]*\]`)
	anyRow    = regexp.MustCompile(`\w+ = measure\([^)]*\)`)
)

// branch is one history of a host's. A fork makes another.
type branch struct {
	session string
	turns   []turn
	// signature is for the model's next turn.
	signature string
}

// agent does at random all that hosts do to their histories, and all that goes wrong around them.
type agent struct {
	*deployment
	// stateless sends bodies straight to the service, as a gateway with no journal does.
	stateless bool
	provider  provider
	branches  []*branch
	// asked has each history that was sent, as the host had it.
	asked [][]turn
	// unseen has the results that the model answered without ibid.
	unseen  map[turn]bool
	markers int
}

// Run it with -rapid.seed to repeat a failure, and with -rapid.checks for more histories.
func TestNoHistoryBreaksARuleForWholeRequests(t *testing.T) {
	markers := 0
	rapid.Check(t, func(rt *rapid.T) {
		folder, err := os.MkdirTemp(t.TempDir(), "")
		if err != nil {
			rt.Fatal(err)
		}
		a := &agent{
			deployment: deploy(folder, rt.Fatalf), stateless: rapid.Bool().Draw(rt, "stateless"),
			provider: provider{cached: map[string]bool{}}, unseen: map[turn]bool{},
		}
		defer func() { a.store.Close() }()
		session := rapid.SampledFrom([]string{"", "named"}).Draw(rt, "session")
		a.branches = []*branch{{session: session, turns: []turn{{text: "Fix it."}}}}
		rt.Repeat(map[string]func(*rapid.T){
			"append": a.call, "append again": a.call, "append more": a.call, "append to that": a.call,
			"prompt": a.prompt, "retry": a.retry, "join": a.join, "fork": a.fork, "rewind": a.rewind,
			"mask": a.mask, "compact": a.compact, "restart": a.restart, "settings": a.changeSettings, "collect": a.collect,
		})
		markers += a.markers
	})
	if markers == 0 {
		t.Error("no request had a marker")
	}
}

func (a *agent) pick(t *rapid.T) *branch {
	return a.branches[rapid.IntRange(0, len(a.branches)-1).Draw(t, "branch")]
}

func newCall(t *rapid.T) turn {
	name := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "file")
	from := 15 * rapid.IntRange(0, 2).Draw(t, "from")
	to := from + 15*rapid.IntRange(1, 3).Draw(t, "length")
	// Hosts repeat ids.
	call := turn{id: fmt.Sprint("call_", rapid.IntRange(0, 9).Draw(t, "id"))}
	call.command, call.text = "cat "+call.id, rows(name, from+1, to)
	if rapid.Bool().Draw(t, "search") {
		call.command, call.text = "grep -rn "+call.id, hits(name, from+1, to)
	}
	return call
}

func (b *branch) add(call turn) {
	call.signature, b.signature = b.signature, ""
	b.turns = append(slices.Clip(b.turns), call)
}

func (a *agent) call(t *rapid.T) {
	b := a.pick(t)
	b.add(newCall(t))
	a.send(t, b)
}

func (a *agent) prompt(t *rapid.T) {
	b := a.pick(t)
	b.turns = append(slices.Clip(b.turns), turn{text: "Go on."})
	a.send(t, b)
}

func (a *agent) retry(t *rapid.T) { a.send(t, a.pick(t)) }

// join adds a result that the model has answered while ibid was not there.
func (a *agent) join(t *rapid.T) {
	b, call := a.pick(t), newCall(t)
	call.id = fmt.Sprint("unseen_", len(a.unseen))
	a.unseen[call] = true
	b.add(call)
	b.add(newCall(t))
	a.send(t, b)
}

func (a *agent) fork(t *rapid.T) {
	fork := *a.pick(t)
	// Only a journal knows a fork that its host has given another name.
	if !a.stateless && rapid.Bool().Draw(t, "renamed") {
		fork.session = fmt.Sprint("fork", len(a.branches))
	}
	a.branches = append(a.branches, &fork)
}

func (a *agent) rewind(t *rapid.T) {
	b := a.pick(t)
	b.turns, b.signature = b.turns[:rapid.IntRange(1, len(b.turns)).Draw(t, "kept")], ""
	a.send(t, b)
}

// edit gives up the thinking that the host's own change has voided.
func (a *agent) edit(t *rapid.T, b *branch, turns []turn, from int) {
	for i := from; i < len(turns); i++ {
		turns[i].signature = ""
	}
	b.turns, b.signature = turns, ""
	if rapid.Bool().Draw(t, "with a new result") {
		b.add(newCall(t))
	}
	a.send(t, b)
}

func (a *agent) mask(t *rapid.T) {
	b := a.pick(t)
	turns, at := slices.Clone(b.turns), rapid.IntRange(0, len(b.turns)-1).Draw(t, "masked")
	turns[at].text = "[cleared]"
	a.edit(t, b, turns, at)
}

func (a *agent) compact(t *rapid.T) {
	b := a.pick(t)
	tail := b.turns[rapid.IntRange(1, len(b.turns)).Draw(t, "summarised"):]
	a.edit(t, b, append([]turn{{text: fmt.Sprint("Summary ", len(a.asked))}}, tail...), 0)
}

func (a *agent) restart(*rapid.T) {
	a.restartService()
	a.restartClient()
}

func (a *agent) changeSettings(t *rapid.T) {
	a.configure(rapid.SampledFrom([]string{
		"", "profile = 'observe'", "profile = 'exact'", "profile = 'lean'\n[lean]\nmax_lines = 20",
		"horizon_tokens = 400", "encoding = 'cl100k_base'", "[annotate]\ntemplate = '{session_used} used'",
	}).Draw(t, "config"))
}

func (a *agent) collect(t *rapid.T) {
	a.now = a.now.Add(time.Hour)
	a.restartService()
	a.must(a.server.Collect(t.Context()))
}

func (a *agent) rewritten(t *rapid.T, b *branch) []byte {
	body := bodyOf(b.turns)
	if a.stateless {
		response, err := ibidv1.NewConversationServiceClient(a).TransformConversation(t.Context(), &ibidv1.TransformConversationRequest{
			Session: b.session,
			Request: &ibidv1.TransformConversationRequest_ProviderRequest{ProviderRequest: &ibidv1.ProviderRequest{Path: messagesPath, Body: body}},
		})
		a.must(err)
		if len(response.Body) > 0 {
			return response.Body
		}
		return body
	}
	a.fault = rapid.SampledFrom([]fault{noFault, noFault, noFault, noFault, absent, replyLost}).Draw(t, "fault")
	body, outcome := a.client.TransformRequest(t.Context(), client.Request{Session: b.session, Path: messagesPath, Body: body})
	if (outcome.Err != nil) != (a.fault != noFault) || outcome.ChangedHistory {
		t.Fatalf("%+v", outcome)
	}
	a.fault = noFault
	return body
}

func (a *agent) send(t *rapid.T, b *branch) {
	got, err := a.provider.receive(a.rewritten(t, b))
	a.must(err)
	for _, earlier := range a.asked {
		if extends(b.turns, earlier) && got.cachedTurns < len(earlier) {
			t.Fatalf("the host extended a request of %d turns, and only %d were in the cache", len(earlier), got.cachedTurns)
		}
	}
	for i, given := range b.turns {
		given.signature = ""
		if (given.id == "" || a.unseen[given] && i < len(b.turns)-1 && !a.wasLast(given)) && got.texts[i] != given.text {
			t.Fatalf("turn %d was not ibid's to change:\n%s", i, got.texts[i])
		}
		a.checkNothingIsLost(t, given.text, got.texts[i], strings.Join(got.texts[:i+1], "\n"))
	}
	a.asked = append(a.asked, b.turns)
	b.signature = got.prefixes[len(got.prefixes)-1]
}

// wasLast reports whether a rewind has made this result the newest of some request.
func (a *agent) wasLast(result turn) bool {
	return slices.ContainsFunc(a.asked, func(turns []turn) bool {
		calls := slices.DeleteFunc(slices.Clone(turns), func(t turn) bool { return t.id == "" })
		return len(calls) > 0 && calls[len(calls)-1].id == result.id
	})
}

func extends(turns, earlier []turn) bool {
	same := func(x, y turn) bool { return x.id == y.id && x.command == y.command && x.text == y.text }
	return len(earlier) <= len(turns) && slices.EqualFunc(turns[:len(earlier)], earlier, same)
}

// checkNothingIsLost checks that a fold's rows are in this request, and that every row of the
// original was sent or is behind a marker.
func (a *agent) checkNothingIsLost(t *rapid.T, original, sent, shown string) {
	available := sent
	for _, match := range anyMarker.FindAllStringSubmatch(sent, -1) {
		a.markers++
		expansion, err := a.client.Expand(t.Context(), match[1], client.Selection{Uncharged: true})
		a.must(err)
		available += expansion.Text
		for _, row := range anyRow.FindAllString(expansion.Text, -1) {
			if strings.Contains(match[0], " as in ") && !strings.Contains(shown, row) {
				t.Fatalf("%s stands for %q, which the request does not have", match[0], row)
			}
		}
	}
	for _, row := range anyRow.FindAllString(original, -1) {
		if !strings.Contains(available, row) {
			t.Fatalf("%q is lost from:\n%s", row, sent)
		}
	}
}
