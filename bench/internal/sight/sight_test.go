package sight_test

import (
	"slices"
	"testing"

	"github.com/ibid/ibid/bench/internal/sight"
	"github.com/ibid/ibid/internal/replay/event"
)

func TestWhichWordsNeedARetiredResult(t *testing.T) {
	const long = "the depot keeps seven crates until the ninth day"
	var s sight.Sight
	s.Add("12\tshown = true")
	s.Retire("old", "1\tlimit = 10\n2\tshown = true\n3\t}\n4\t"+long)
	s.Retire("json", `{"output":"name = \"x\"\nother"}`)
	call := func(args string) event.Event { return event.Event{Kind: event.Call, Args: []byte(args)} }
	for name, c := range map[string]struct {
		written event.Event
		want    []string
	}{
		"an edit":              {call(`{"old_string":"limit = 10","new_string":"limit = 2"}`), []string{"old"}},
		"an edit of both":      {call(`{"edits":[{"oldText":"limit = 10\n}"},{"oldText":"name = \"x\""}]}`), []string{"old", "json"}},
		"a patch's context":    {call(`{"input":"*** Update File: a\n@@\n limit = 10\n+more"}`), []string{"old"}},
		"a quote":              {event.Event{Kind: event.Assistant, Text: "It says `" + long + "` there."}, []string{"old"}},
		"a long line, written": {call(`{"content":"` + long + `"}`), []string{"old"}},
		"a short line, anew":   {call(`{"old_string":"}","new_string":"limit = 10"}`), nil},
		"a line in view":       {call(`{"old_string":"shown = true"}`), nil},
	} {
		if got := s.Lacks([]event.Event{c.written}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAllThatACallWroteComesBeforeItsResults(t *testing.T) {
	usage := event.Event{Kind: event.Usage, Usage: event.Tokens{Input: 1}}
	call, result := event.Event{Kind: event.Call}, event.Event{Kind: event.Result}
	for _, c := range []struct {
		events []event.Event
		want   []int
	}{
		{[]event.Event{usage, call, result, call, result, usage, call}, []int{3, 0, 0, 2}},
		{[]event.Event{call, call, result, result, call, result}, []int{2, 0, 0, 1, 0}},
	} {
		var got []int
		for _, step := range sight.Steps(c.events) {
			got = append(got, map[bool]int{true: len(step.Events)}[step.IsCall])
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}
