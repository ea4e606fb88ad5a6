//go:build unix

package hosttest

import (
	"fmt"
	"os"
	"slices"
	"strings"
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

func resultRewritten(s *Scene) {
	s.rule("result", "judge-me", object{"text": "the rule's own words", "is_error": true})
	call := new(s.Shell("echo judge-me"))
	s.Turn(Do(call))
	got, _ := s.Model.Result(call)
	if !strings.Contains(got.Text, "the rule's own words") || s.Traits().ChangesStatus && !got.IsError {
		s.T.Errorf("the model got %+v", got)
	}
}

// Hosts mask some well-known keys themselves, so this one is known only to our config.
const (
	secret       = "zebra-7731-crossing"
	redactConfig = "[redact]\nenabled = true\npatterns = ['zebra-\\d+-\\w+']\n"
)

func (s *Scene) redact() {
	s.Configure(s.T, redactConfig)
}

func redaction(s *Scene) {
	s.redact()
	f := s.File("a.txt", fileLines)
	clean := File{Lines: slices.Clone(f.Lines[:fileLines/2])}
	f.Lines[fileLines/2] = "password " + secret
	s.Save(f)
	read, repeat, withheld := new(s.Read(f.Path)), s.Cat(f, 0), s.Cat(f, 1)
	overwrite := new(s.Write(f.Path, "password [ibid redacted: pattern]\n"))
	var mend func()
	s.Turn(Do(read), Do(repeat),
		After(func() { mend = s.Break(s.T) }, Do(withheld)), Do(overwrite),
		After(func() { mend() }, Do(s.Cat(f, 2))))
	data, _ := os.ReadFile(f.Path)
	answer := s.Result(overwrite)
	refused := strings.Contains(answer, "placeholder") || strings.Contains(answer, "withheld")
	if string(data) != f.Text() || !refused {
		s.T.Errorf("a placeholder was written while the service was down: %s", s.Result(overwrite))
	}
	s.WantWhole(read, clean)
	s.WantFolded(repeat, f)
	hidden := strings.Contains(s.Result(read), "[ibid redacted: ") && strings.Contains(s.Result(withheld), "withheld")
	if !hidden || s.modelGot(secret) {
		s.T.Errorf("the secret was not hidden throughout:\n%s\n%s", s.Result(read), s.Result(withheld))
	}
}

// promptRedacted passes whether the host rewrites the prompt or has to block it.
func promptRedacted(s *Scene) {
	s.redact()
	s.Say(s.T, "log in with "+secret+". "+s.Model.Script().Prompt)
	s.Turn()
	_, blocks := s.Traits().Impossible["prompt rewritten"]
	if s.modelGot(secret) || !blocks && !s.modelGot("log in with [ibid redacted: ") {
		s.T.Error("the model got the secret, or no prompt")
	}
}
