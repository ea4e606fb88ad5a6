//go:build unix

package hosttest

import (
	"strings"
)

const (
	spentBudget  = "[budget]\nday_cost = 0.000001\naction = 'refuse'\n"
	raisedBudget = "[budget]\nday_cost = 1000000\naction = 'refuse'\n"
)

// passBudget has a turn billed, and then sets a limit below its cost.
func (s *Scene) passBudget() {
	check := s.Itemise()
	s.Turn()
	check()
	s.Configure(s.T, spentBudget)
}

// budgetRefuses checks that the plugin asks about a prompt when there is no other rule for one.
func budgetRefuses(s *Scene) {
	s.passBudget()
	s.Say(s.T, "over-the-budget "+s.Model.Script().Prompt)
	s.Configure(s.T, raisedBudget)
	s.Turn()
	if s.modelGot("over-the-budget") {
		s.T.Error("the model got the refused prompt")
	}
}

// WantRefusalShown passes a budget, and checks that a host under "ibid run" then shows the reason and ends.
func (s *Scene) WantRefusalShown(variables []string, program string, args ...string) {
	s.passBudget()
	sent := len(s.Requests())
	command := s.relayCommand(variables, program, args)
	var output strings.Builder
	command.Stdout, command.Stderr = &output, &output
	err := runWithin(command, Deadline)
	isShown := strings.Contains(output.String(), "ibid refused this prompt. Budget passed: cost today")
	if err == nil || !isShown || len(s.Requests()) != sent {
		s.T.Errorf("the model got %d requests, and the host ended with %v:\n%s", len(s.Requests())-sent, err, &output)
	}
	s.Configure(s.T, raisedBudget)
	s.Turn()
}
