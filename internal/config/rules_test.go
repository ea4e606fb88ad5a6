package config

import "testing"

func TestARuleMatchesTheFirstWordsOfACommand(t *testing.T) {
	for _, c := range []struct {
		pattern, command string
		want             bool
	}{
		{"git diff", "git diff", true},
		{"git  diff ", "git diff main -- a/b.go", true},
		{"git diff", "git difftool", false},
		{"git diff", "echo git diff", false},
		{"{npm,pnpm} test", "pnpm test --watch", true},
		{"kubectl * -o yaml", "kubectl get deploy/web -o yaml", true},
		{"cat specs/*.md", "cat specs/a/b.md", true},
		{"cat specs/*.md", "cat a.md", false},
		{"make*", "make", true},
		{"echo", "echo a\nb", true},
	} {
		config := parse("", "[[rule]]\ncommand = '"+c.pattern+"'\nexempt = true")
		if got := config.PolicyFor("Bash", "", "cd a", c.command).Exempt; got != c.want || len(config.Problems) > 0 {
			t.Errorf("%q against %q: got %v, %q", c.pattern, c.command, got, config.Problems)
		}
		if config.PolicyFor("Read", c.command).Exempt {
			t.Errorf("%q matches a call that runs nothing", c.pattern)
		}
	}
}

func TestAFaultyRuleExemptsOnlyItsCommand(t *testing.T) {
	for _, text := range []string{"[[rule]]\ncommand = 'git diff'\nexempt = yes", "[[rules]]\ncommand = 'git diff'\nexempt = true"} {
		config := parse("", text)
		if len(config.Problems) != 1 || !config.PolicyFor("Bash", "", "git diff").Exempt || config.PolicyFor("Bash", "", "ls").Exempt {
			t.Errorf("%q: %q, %+v", text, config.Problems, config.Rules)
		}
	}
}
