//go:build unix

package clienttest

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/local/missed"
	"github.com/ibid/ibid/internal/testing/testshared"
	"github.com/ibid/ibid/internal/text/constants"
	"github.com/ibid/ibid/internal/text/marker"
)

var scenarios = []struct {
	name string
	play func(*scene)
}{
	{"it starts the service, folds, expands and guards", bothWaysIn},
	{"a shared service needs no program", sharedService},
	{"a hung service is waited for once, and used again when it is back", hungService},
	{"a whole request meets its deadline", hungOnWholeRequest},
	{"an error fails open", errorsFailOpen},
	{"an answer that does not fit is not used", misfits},
	{"a lost reply is asked for again, and gives the same marker", lostReply},
	{"a killed service is started again", killedService},
	{"a service that cannot start is not started at every call", cannotStart},
	{"an older service is replaced", olderService},
	{"a history too large for one request gets through", largeHistory},
	{"orphans are restored, and guessed without the service", orphans},
	{"what was sent stays through an outage and a new process", sentStays},
	{"redaction that the caller asks for fails closed", closedByOption},
	{"redaction in the service's config fails closed, in a new process too", closedByConfig},
	{"a passed budget refuses a request", refusedByBudget},
}

func bothWaysIn(s *scene) {
	folded := s.repeat("again")
	id := s.wantFolded(folded)
	whole := s.rewrite(reads(2))
	s.wantFolded(whole)
	if folded.Fill == 0 || whole.Fill == 0 || whole.Texts[0] != repeated {
		s.Errorf("the fills are %d and %d, and the first result is %.80q", folded.Fill, whole.Fill, whole.Texts[0])
	}
	if got := s.do(Request{Op: Expand, Text: id}); got.Failed || got.Texts[0] != strings.TrimSpace(repeated) {
		s.Errorf("the marker expands to %+v", got)
	}
	if got := s.do(Request{Op: Expand, Text: "123456789012"}); !got.Failed {
		s.Errorf("an unknown id expands to %+v", got)
	}
	if !s.do(Request{Op: Check, Text: folded.Texts[0]}).Refused || s.do(Request{Op: Check, Text: "plain"}).Refused {
		s.Error("the guard must block the marker, and nothing else")
	}
	s.wantMisses()
}

func sharedService(s *scene) {
	shared := testshared.Start(s.T)
	s.options.Address, s.options.Token, s.options.CA = shared.Address, shared.Token, shared.CA
	runs := s.breakProgram()
	s.wantFolded(s.repeat("again"))
	s.wantFolded(s.rewrite(reads(2)))
	s.options.Token = "a wrong token"
	s.newProcess()
	s.wantFailedOpen(s.repeat("c"))
	if runs() != 0 {
		s.Error("the client ran the program")
	}
}

func hungService(s *scene) {
	s.options.TimeoutMs = impatient.Milliseconds()
	service := s.faulty()
	service.set(hang)
	s.wantFailedOpen(s.repeat("b"))
	s.wantFailedOpen(s.repeat("c"))
	if calls := service.callsOf("TransformToolResult", "ReportContext"); calls != 1 {
		s.Errorf("the hung service got %d requests", calls)
	}
	s.wantMisses(missed.Timeout)

	service.set(nil)
	time.Sleep(impatient)
	s.wantFolded(s.repeat("d"))
}

func hungOnWholeRequest(s *scene) {
	s.options.TimeoutMs = impatient.Milliseconds()
	s.faulty().set(hang)
	s.wantFailedOpen(s.rewrite(reads(2)))
	s.wantMisses(missed.Timeout)
}

func errorsFailOpen(s *scene) {
	service := s.faulty()
	for _, code := range []codes.Code{codes.Internal, codes.ResourceExhausted, codes.InvalidArgument} {
		service.set(failWith(code))
		s.wantFailedOpen(s.repeat("b"))
		s.wantFailedOpen(s.rewrite(reads(2)))
		if s.do(Request{Op: Check, Text: "plain"}).Refused {
			s.Error("a call was blocked")
		}
	}
	s.wantMisses(missed.Refused)
	service.set(nil)
	s.wantFolded(s.repeat("c"))
}

func misfits(s *scene) {
	service := s.faulty()
	service.set(editing(func(r *ibidv1.TransformToolResultResponse) { r.Content = append(r.Content, r.Content...) }))
	s.wantFailedOpen(s.repeat("b"))
	twoForOne := &ibidv1.Rewrite{Index: 2, Blocks: [][]byte{{'x'}, {'y'}}}
	ofNoMessage := &ibidv1.Rewrite{Index: 99, Blocks: [][]byte{{'x'}}}
	for _, misfit := range []*ibidv1.Rewrite{twoForOne, ofNoMessage} {
		service.set(editing(func(r *ibidv1.TransformConversationResponse) { r.Rewrites = append(r.Rewrites, misfit) }))
		s.wantFailedOpen(s.rewrite(reads(2)))
	}
}

func lostReply(s *scene) {
	service := s.faulty()
	var once sync.Once
	lost := make(chan string, 1)
	service.set(editing(func(r *ibidv1.TransformToolResultResponse) {
		once.Do(func() {
			lost <- r.GetReferences()[0].GetId()
			service.cutConnections()
		})
	}))
	id := s.wantFolded(s.repeat("b"))
	if calls, first := service.callsOf("TransformToolResult"), <-lost; calls != 2 || id != first {
		s.Errorf("%d requests gave the marker %s, after %s was lost", calls, id, first)
	}
	s.wantMisses()
}

func killedService(s *scene) {
	id := s.wantFolded(s.repeat("b"))
	var running struct{ PID int }
	check(s.T, json.Unmarshal(s.ibid("status", "--json"), &running))
	if running.PID <= 1 {
		s.Fatal("the service has no process id")
	}
	check(s.T, syscall.Kill(running.PID, syscall.SIGKILL))
	s.awaitClosedSockets()
	s.wantFolded(s.repeat("c"))
	if got := s.do(Request{Op: Expand, Text: id}); got.Failed {
		s.Errorf("the earlier marker expands to %+v", got)
	}
}

func cannotStart(s *scene) {
	runs := s.breakProgram()
	s.wantFailedOpen(s.repeat("b"))
	s.wantFailedOpen(s.rewrite(reads(2)))
	if runs() != 1 {
		s.Errorf("the program ran %d times", runs())
	}
	time.Sleep(constants.RestartAfterMs * time.Millisecond)
	s.wantFailedOpen(s.repeat("c"))
	if runs() != 2 {
		s.Errorf("after the wait, the program has run %d times", runs())
	}

	service := s.faulty()
	s.wantFolded(s.repeat("d"))
	service.vanish()
	s.wantFailedOpen(s.repeat("e"))
	if runs() != 3 {
		s.Errorf("after a service has come and gone, the program has run %d times", runs())
	}
	s.wantMisses(missed.Unavailable)
}

func olderService(s *scene) {
	service := s.faulty()
	service.set(func(e exchange) error {
		switch response := e.response.(type) {
		case *ibidv1.TransformConversationResponse:
			return failWith(codes.Unimplemented)(e)
		case *ibidv1.GetStatusResponse:
			response.Version = "v0.0.0-older"
			return nil
		case *ibidv1.StopResponse:
			service.vanish()
			return nil
		}
		return e.serve()
	})
	s.wantFolded(s.rewrite(reads(2)))
}

func largeHistory(s *scene) {
	const mostBytes = 1 << 20
	s.faulty().set(func(e exchange) error {
		if proto.Size(e.request) > mostBytes {
			return failWith(codes.ResourceExhausted)(e)
		}
		return e.serve()
	})
	var history []Result
	for i := range 30 {
		history = append(history, Result{fmt.Sprint("file", i), linesAbout(strings.Repeat(fmt.Sprint(i), 900), 40)})
	}
	history = append(history, source)
	// A client may learn of the limit by one failure.
	s.do(Request{Op: Restore, History: history})
	s.wantFolded(s.do(Request{Op: Transform, Result: Result{"b", repeated}, History: history}))
}

func orphans(s *scene) {
	service := s.faulty()
	for i, failure := range []fault{failWith(codes.Internal), nil} {
		service.set(nil)
		id := fmt.Sprint("copy", i)
		answer := s.repeat(id)
		s.wantFolded(answer)
		folded := Result{id, answer.Texts[0]}
		s.do(Request{Op: Restore, History: []Result{source, folded}})

		service.set(failure)
		if got := s.do(Request{Op: Restore, History: []Result{source, folded}}); last(got.Texts) != folded.Text {
			s.Errorf("case %d: a marker with its source became %.80q", i, last(got.Texts))
		}
		if got := s.do(Request{Op: Restore, History: []Result{folded}}); last(got.Texts) != repeated {
			s.Errorf("case %d: an orphan became %.80q", i, last(got.Texts))
		}
	}
}

func sentStays(s *scene) {
	service := s.faulty()
	first := s.rewrite(reads(2))
	s.wantFolded(first)

	service.set(failWith(codes.Internal))
	s.newProcess()
	second := s.rewrite(reads(3))
	s.wantFailedOpen(second)
	s.wantExtension(first, second)

	service.set(nil)
	s.newProcess()
	s.wantExtension(second, s.rewrite(reads(3)))
	third := s.rewrite(reads(4))
	s.wantFolded(third)
	s.wantExtension(second, third)

	if trimmed := s.rewrite(reads(4)[1:]); trimmed.Texts[0] != repeated {
		s.Errorf("without its source, the first result is %.80q", trimmed.Texts[0])
	}
}

func closedByOption(s *scene) {
	s.options.Redact = true
	s.breakProgram()
	s.wantFailedClosed()
}

func closedByConfig(s *scene) {
	service := s.faulty()
	service.set(editing(func(r *ibidv1.TransformToolResultResponse) { r.Redacting = true }))
	s.wantFolded(s.repeat("b"))
	service.set(failWith(codes.Internal))
	s.wantFailedClosed()
	s.newProcess()
	s.wantFailedClosed()

	// The service now says that redaction is off.
	service.set(nil)
	s.wantFolded(s.repeat("e"))
	service.set(failWith(codes.Internal))
	s.wantFailedOpen(s.repeat("f"))
}

func (s *scene) wantFailedClosed() {
	s.Helper()
	if got := s.repeat("c"); !slices.Equal(got.Texts, []string{constants.WithheldNotice}) {
		s.Errorf("the result is %.80q", got.Texts)
	}
	if got := s.rewrite(reads(2)); !got.Refused || len(got.Texts) > 0 {
		s.Errorf("the request has the texts %.80q", got.Texts)
	}
	placeholder := marker.Placeholder("key")
	if !s.do(Request{Op: Check, Text: placeholder}).Refused || s.do(Request{Op: Check, Text: "plain"}).Refused {
		s.Error("the guard must block the placeholder, and nothing else")
	}
}

func refusedByBudget(s *scene) {
	check(s.T, os.WriteFile(s.home.Config(), []byte("[budget]\nsession_tokens = 1\naction = 'refuse'\n"), 0o600))
	// A turn that has begun may end.
	s.wantFolded(s.rewrite(reads(2)))
	if !s.rewrite(nil).Refused {
		s.Error("a new prompt was not refused")
	}
	s.wantMisses()
}
