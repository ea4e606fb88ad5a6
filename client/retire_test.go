package client_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/text/marker"
)

// retiree is a host with long sessions, whose forks, rewinds and outages fall before, in and after batches.
type retiree struct {
	*deployment
	stateless bool
	provider  provider
	branches  []*longBranch
	calls     int
	retired   int
}

type longBranch struct {
	branch
	// last is how its latest request went, and lastAt when. last is nil once the host has changed the history.
	last   []string
	lastAt time.Time
}

func TestNoHistoryBreaksARuleForRetiring(t *testing.T) {
	retired := 0
	rapid.Check(t, func(rt *rapid.T) {
		folder, err := os.MkdirTemp(t.TempDir(), "")
		if err != nil {
			rt.Fatal(err)
		}
		a := &retiree{
			deployment: deploy(folder, rt.Fatalf), stateless: rapid.Bool().Draw(rt, "stateless"),
			provider: provider{cached: map[string]bool{}},
		}
		defer func() { a.store.Close() }()
		a.configure("retire = true")
		a.branches = []*longBranch{{branch: branch{session: "s", turns: []turn{{text: "Fix it."}}}}}
		actions := []func(*rapid.T, *longBranch){
			a.work, a.work, a.repeat, a.prompt, a.prompt, a.pause, a.retry, a.fork, a.rewind, a.reword, a.restart,
		}
		a.work(rt, a.branches[0])
		for range 9 {
			action := actions[rapid.IntRange(0, len(actions)-1).Draw(rt, "action")]
			action(rt, a.branches[rapid.IntRange(0, len(a.branches)-1).Draw(rt, "branch")])
		}
		retired += a.retired
	})
	if retired == 0 {
		t.Error("nothing was retired")
	}
}

func (a *retiree) call(b *longBranch, text string) {
	a.calls++
	b.add(turn{id: fmt.Sprint("call_", a.calls), command: fmt.Sprint("cat f", a.calls), text: text})
}

// work reads a file, and then makes enough calls for that to grow old. Only the last few are seen by ibid one by one.
func (a *retiree) work(t *rapid.T, b *longBranch) {
	a.call(b, rows(fmt.Sprint("n", a.calls), 1, 40))
	a.send(t, b)
	for i := range 11 {
		a.call(b, "ok")
		if i > 8 {
			a.send(t, b)
		}
	}
}

// repeat prints the first file again.
func (a *retiree) repeat(t *rapid.T, b *longBranch) {
	a.call(b, rows("n0", 1, 30))
	a.send(t, b)
}

func (a *retiree) prompt(t *rapid.T, b *longBranch) {
	b.turns = append(slices.Clip(b.turns), turn{text: fmt.Sprint("Go on with ", a.calls)})
	a.send(t, b)
}

func (a *retiree) pause(t *rapid.T, b *longBranch) {
	a.now = a.now.Add(3 * time.Hour)
	a.restartService()
	a.call(b, "slept")
	a.send(t, b)
}

func (a *retiree) retry(t *rapid.T, b *longBranch) {
	before := b.last
	a.send(t, b)
	if before != nil && len(a.branches) == 1 && !slices.Equal(before, b.last) {
		t.Fatalf("a retry went otherwise:\n%.100q\n%.100q", before, b.last)
	}
}

func (a *retiree) fork(t *rapid.T, b *longBranch) {
	fork := *b
	if !a.stateless && rapid.Bool().Draw(t, "renamed") {
		fork.session = fmt.Sprint("fork", len(a.branches))
	}
	a.branches = append(a.branches, &fork)
	a.prompt(t, &fork)
}

func (a *retiree) rewind(t *rapid.T, b *longBranch) {
	b.turns, b.signature, b.last = b.turns[:rapid.IntRange(min(2, len(b.turns)), len(b.turns)).Draw(t, "kept")], "", nil
	a.calls++
	a.prompt(t, b)
}

// reword changes a late message, and gives up the thinking after it.
func (a *retiree) reword(t *rapid.T, b *longBranch) {
	b.turns, b.signature, b.last = slices.Clone(b.turns), "", nil
	at := max(len(b.turns)-rapid.IntRange(1, 3).Draw(t, "back"), 1)
	b.turns[at].text = "reworded"
	for i := at + 1; i < len(b.turns); i++ {
		b.turns[i].signature = ""
	}
	a.send(t, b)
}

func (a *retiree) restart(t *rapid.T, _ *longBranch) {
	a.configure(rapid.SampledFrom([]string{"retire = true", "retire = true", "retire = false"}).Draw(t, "config"))
	a.restartClient()
}

func (a *retiree) transform(t *rapid.T, b *longBranch) []byte {
	body := bodyOf(b.turns)
	if !a.stateless {
		a.fault = rapid.SampledFrom([]fault{noFault, noFault, noFault, noFault, absent, replyLost}).Draw(t, "fault")
		defer func() { a.fault = noFault }()
		a.restartClient()
		body, _ = a.client.TransformRequest(t.Context(), client.Request{Session: b.session, Path: messagesPath, Body: body})
		return body
	}
	response, err := ibidv1.NewConversationServiceClient(a).TransformConversation(t.Context(), &ibidv1.TransformConversationRequest{
		Session: b.session,
		Request: &ibidv1.TransformConversationRequest_ProviderRequest{ProviderRequest: &ibidv1.ProviderRequest{Path: messagesPath, Body: body}},
	})
	a.must(err)
	if len(response.GetBody()) > 0 {
		return response.GetBody()
	}
	return body
}

func (a *retiree) send(t *rapid.T, b *longBranch) {
	body := a.transform(t, b)
	got, err := a.provider.receive(body)
	if err != nil {
		t.Fatal(err)
	}
	mayBatch := b.turns[len(b.turns)-1].id == "" || a.now.After(b.lastAt)
	// A fork in the same session shares one record with its parent, and follows its batches.
	if b.last != nil && !mayBatch && len(a.branches) == 1 && !slices.Equal(b.last, got.texts[:len(b.last)]) {
		t.Fatalf("the history changed:\n%.100q\n%.100q", b.last, got.texts)
	}
	for i, text := range got.texts {
		for _, id := range marker.IDs(text) {
			expanded, err := a.client.Expand(t.Context(), id, client.Selection{Uncharged: true})
			a.must(err)
			hasIt := func(earlier string) bool { return strings.Contains(earlier, expanded.Text) }
			switch {
			case !marker.Retires(text) && !slices.ContainsFunc(got.texts[:i], hasIt):
				t.Fatalf("turn %d has a marker without its source: %s", i, text)
			case marker.Retires(text) && expanded.Text != b.turns[i].text:
				t.Fatalf("turn %d expands to %.200q", i, expanded.Text)
			}
		}
	}
	a.retired += bytes.Count(body, []byte(": retired "))
	b.last, b.lastAt, b.signature = got.texts, a.now, got.prefixes[len(got.prefixes)-1]
}

// oldTalk has had these results, and is about to begin a turn in which they have paid for a batch.
func oldTalk(t *testing.T, config string, results ...[2]string) (k *talk, at []int) {
	k = newTalk(t)
	k.configure("retire = true\n" + config)
	k.CanRetire = true
	for _, result := range append(results, [2]string{"cat ballast", rows("ballast", 1, 2000)}) {
		at = append(at, k.ran(result[0], result[1]))
		k.send()
	}
	k.age(14)
	return k, at
}

func (k *talk) age(calls int) {
	for range calls {
		k.ran("true", "ok")
	}
	k.say(client.KindAssistantMessage, "Done.")
	k.say(client.KindUserMessage, "Go on.")
}

func TestWhatIsNeverFoldedIsNeverRetired(t *testing.T) {
	k, at := oldTalk(t, "",
		[2]string{"cat AGENTS.md", rows("rule", 1, 40)}, [2]string{"ibid expand 123456789012", rows("fetched", 1, 40)},
		[2]string{"cat .env", rows("key", 1, 40)}, [2]string{"cat short", rows("short", 1, 10)})
	k.Messages[len(k.Messages)-1].Blocks = []string{rows("prompt", 1, 40)}
	sent := k.send()
	for i, m := range k.Messages {
		if changed := sent[i] != strings.Join(m.Blocks, "|"); changed != (i == at[len(at)-1]) {
			t.Errorf("message %d goes as %.200q", i, sent[i])
		}
	}
}

func TestNothingIsRetiredWithoutAWayBackOrTheSetting(t *testing.T) {
	for name, change := range map[string]func(*talk){
		"no way back":    func(k *talk) { k.WayBack = client.ByAskingAgain },
		"may be cleared": func(k *talk) { k.MayBeCleared = true },
		"an old caller":  func(k *talk) { k.CanRetire = false },
		"the default":    func(k *talk) { k.configure("") },
		"observe":        func(k *talk) { k.configure("retire = true\nprofile = 'observe'") },
		"held out":       func(k *talk) { k.configure("retire = true\nholdout_percent = 90"); k.Session = "held" },
		"in a turn":      func(k *talk) { k.ran("true", "ok") },
		"nothing":        func(*talk) {},
	} {
		k, at := oldTalk(t, "")
		change(k)
		if marker.Retires(k.send()[at[0]]) != (name == "nothing") {
			t.Errorf("%s: it goes as %.200q", name, k.send()[at[0]])
		}
	}
}

func TestARetiredResultExpandsWholeOrInPartAndIsNoSource(t *testing.T) {
	var numbered strings.Builder
	for n, row := range strings.Split(strings.TrimSpace(rows("n", 1, 140)), "\n")[100:] {
		fmt.Fprintf(&numbered, "%6d\t%s\n", n+101, row)
	}
	inJSON := fmt.Sprintf(`{"output":%q}`, rows("j", 1, 40))
	k, at := oldTalk(t, "profile = 'exact'", [2]string{"cat -n f | tail -n 40", numbered.String()}, [2]string{"run", inJSON},
		[2]string{"cat a", rows("a", 1, 40)}, [2]string{"cat a b", rows("a", 1, 40) + rows("b", 1, 2)})
	sent := k.send()
	for _, c := range []struct {
		at        int
		says      string
		selection client.Selection
		want      string
	}{
		{at[0], `lines 101-140, `, client.Selection{FromLine: 140}, "   140\t" + strings.TrimSpace(rows("n", 140, 140))},
		{at[1], `"[ibid `, client.Selection{Pattern: `^j7 `}, "7:" + strings.TrimSpace(rows("j", 7, 7))},
		{at[1], ` lines, `, client.Selection{}, inJSON},
		{at[3], `: retired bash ` + "`cat a b`, 42 lines, ", client.Selection{}, rows("a", 1, 40) + rows("b", 1, 2)},
	} {
		got, err := k.client.Expand(t.Context(), marker.IDs(sent[c.at])[0], c.selection)
		if err != nil || got.Text != c.want || !strings.Contains(sent[c.at], c.says) {
			t.Errorf("%s\nexpands to %.200q, %v", sent[c.at], got.Text, err)
		}
	}
	if again := k.step("cat a", rows("a", 1, 40)); again != rows("a", 1, 40) {
		t.Errorf("reading it again gives %s", again)
	}
}

func TestAModelThatKeepsFetchingGetsLessRetired(t *testing.T) {
	for _, fetches := range []int{0, 3} {
		k, at := oldTalk(t, "", [2]string{"cat a", rows("a", 1, 40)}, [2]string{"cat b", rows("b", 1, 40)})
		sent := k.send()
		for _, fetched := range at[:fetches] {
			_, err := k.client.Expand(t.Context(), marker.IDs(sent[fetched])[0], client.Selection{Fence: true})
			k.must(err)
		}
		next := k.ran("cat more", rows("more", 1, 2000))
		k.send()
		k.age(20)
		if marker.Retires(k.send()[next]) != (fetches == 0) {
			t.Errorf("after %d fetches it goes as %.100q", fetches, k.send()[next])
		}
	}
}

func TestABatchOutlastsAHostThatRewordsItsLastPrompt(t *testing.T) {
	k, at := oldTalk(t, "")
	batched := k.send()[at[0]]
	k.Messages[len(k.Messages)-1].Blocks = []string{"Go on, without the reminder."}
	k.ran("true", "ok")
	if got := k.send()[at[0]]; got != batched || !marker.Retires(got) {
		t.Errorf("it went as %.200q, and now as %.200q", batched, got)
	}
}

func TestRedactionReachesWhatABatchQuotes(t *testing.T) {
	k, at := oldTalk(t, "", [2]string{"cat a", "zebra-7731 opens the gate\n" + rows("a", 1, 40)})
	if !strings.Contains(k.send()[at[0]], `from "zebra-7731`) {
		t.Fatal("the marker does not quote the first words")
	}
	k.configure("[redact]\nenabled = true\npatterns = ['zebra-\\d+']")
	for range 2 {
		k.ran("true", "ok")
		if got := k.send()[at[0]]; strings.Contains(got, "zebra") || !marker.Retires(got) {
			t.Errorf("it goes as %s", got)
		}
	}
}

func TestNumbersWithAJumpAreNotGivenAsOneRange(t *testing.T) {
	var numbered strings.Builder
	for i, row := range strings.Split(strings.TrimSpace(rows("n", 1, 90)), "\n") {
		fmt.Fprintf(&numbered, "%6d\t%s\n", 1+i+i/60*239, row)
	}
	k, at := oldTalk(t, "profile = 'exact'", [2]string{"nl -ba f | sed -n '1,60p;300,329p'", numbered.String()})
	if got := k.send()[at[0]]; !strings.Contains(got, ", 90 lines, ") {
		t.Errorf("it goes as %s", got)
	}
}

func TestTheMarkerOfAShortenedResultSaysSo(t *testing.T) {
	k, at := oldTalk(t, "[[rule]]\ncommand = 'make'\nprofile = 'lean'\nmax_lines = 60", [2]string{"make", rows("log", 1, 400)})
	sent := k.send()
	if !strings.Contains(sent[at[0]], " tokens, as shortened") || strings.Contains(sent[at[1]], "shortened") {
		t.Errorf("they go as %s and %s", sent[at[0]], sent[at[1]])
	}
}

func TestARestoredResultIsStillASourceAfterAFork(t *testing.T) {
	a, b := rows("a", 1, 40), rows("b", 1, 40)
	k, at := oldTalk(t, "", [2]string{"cat a", a})
	k.Messages = k.Messages[:len(k.Messages)-2]
	k.step("cat a b", a+b)
	k.wantMarkers(k.step("cat b", b), 1)
	last := len(k.Messages) - 1
	k.age(0)
	if sent := k.send(); !marker.Retires(sent[at[0]]) || sent[last-2] != a+b {
		t.Fatalf("the first batch sends %.100q and %.100q", sent[at[0]], sent[last-2])
	}
	k.Session = "fork"
	k.step("cat more", rows("more", 1, 2000))
	k.age(14)
	if sent := k.send(); !marker.Retires(sent[last-2]) || !marker.Retires(sent[last]) {
		t.Errorf("the second sends %.100q and %.100q", sent[last-2], sent[last])
	}
}

// switching is a conversation with one old result, which goes to several models.
type switching struct {
	*testing.T
	*deployment
	branch
}

func newSwitching(t *testing.T, model string) *switching {
	s := &switching{T: t, deployment: newDeployment(t), branch: branch{turns: []turn{{text: "Fix it."}}}}
	s.configure("retire = true")
	s.add(turn{id: "first", command: "cat a", text: rows("a", 1, 40)})
	s.retires(model)
	for i := range 12 {
		s.add(turn{id: fmt.Sprint("call_", i), command: "true", text: "ok"})
	}
	s.retires(model)
	return s
}

func (s *switching) retires(model string, aside ...turn) bool {
	s.add(turn{id: fmt.Sprint("next_", len(s.turns)), command: "true", text: "ok"})
	body := bytes.Replace(bodyOf(slices.Concat(s.turns, aside)), []byte(`"model":"m"`), []byte(`"model":"`+model+`"`), 1)
	body, outcome := s.client.TransformRequest(s.Context(), client.Request{Session: "s", Path: messagesPath, Body: body})
	s.must(outcome.Err)
	return bytes.Contains(body, []byte(": retired "))
}

func TestNoBatchLeavesInTheBoundThinkingOfAnotherModel(t *testing.T) {
	if s := newSwitching(t, "claude-opus-5-5"); s.retires("claude-sonnet-4-5") || s.retires("gpt-5.4") {
		t.Error("a model that keeps thinking got a batch")
	}
	if !newSwitching(t, "claude-opus-4-5").retires("claude-sonnet-4-5") {
		t.Error("a new model with no cache got none")
	}
}

func TestARequestToAnotherModelLeavesTheCacheWarm(t *testing.T) {
	s := newSwitching(t, "claude-opus-4-5")
	s.retires("claude-haiku-4-5", turn{text: "Give this a title."})
	if s.retires("claude-opus-4-5") {
		t.Error("a batch went on a warm cache")
	}
}
