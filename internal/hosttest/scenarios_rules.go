//go:build unix

package hosttest

import (
	"fmt"
	"slices"
)

// rule configures a user's command that gives answer to each event holding needle.
func (s *Scene) rule(event, needle string, answer object) {
	run := []string{"/bin/sh", "-c", `case "$(cat)" in *"$1"*) printf %s "$2";; esac`, "rule", needle, encode(answer)}
	s.Configure(s.T, fmt.Sprintf("[command]\nrun = %s\nevents = [%q]\ntimeout = \"5s\"\n", encode(run), event))
}

func (s *Scene) modelGot(text string) bool {
	return slices.ContainsFunc(s.Requests(), func(r *Request) bool { return r.Has(text) })
}

func inputRewritten(s *Scene) {
	f := s.File("a.txt", 3)
	s.rule("call", "rewrite-me", object{"args": s.Cat(f, 0).Args})
	call := new(s.Shell("echo rewrite-me"))
	s.Turn(Do(call))
	s.WantWhole(call, f)
}

func toolSwapped(s *Scene) {
	f := s.File("a.txt", 3)
	read := s.Read(f.Path)
	s.rule("call", "swap-me", object{"tool": read.Tool, "args": read.Args})
	call := new(s.Shell("echo swap-me"))
	s.Turn(Do(call))
	s.WantWhole(call, f)
}

func promptRewritten(s *Scene) {
	script := s.Model.Script(Do(s.Cat(s.File("a.txt", 3), 0)))
	s.rule("prompt", "first-wording", object{"text": "second-wording " + script.Prompt})
	s.Say(s.T, "first-wording "+script.Prompt)
	s.Await(script)
	s.Turn()
	if s.modelGot("first-wording") || !s.modelGot("second-wording") {
		s.T.Error("the model did not get the rewritten prompt alone")
	}
}

func promptBlocked(s *Scene) {
	s.rule("prompt", "forbidden-wording", object{"block": "That is against the rules."})
	s.Say(s.T, "forbidden-wording "+s.Model.Script().Prompt)
	s.Turn()
	if s.modelGot("forbidden-wording") {
		s.T.Error("the model got the blocked prompt")
	}
}
