package codex_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/client/codex"
	"github.com/ibid/ibid/internal/cli/setup"
)

const proxyURL = "http://127.0.0.1:1"

// prepare plans a run, and starts nothing.
func prepare(t *testing.T, files map[string]string, args ...string) (*setup.Run, error) {
	folder := t.TempDir()
	t.Setenv("CODEX_HOME", folder)
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := &setup.Run{Env: setup.Env{Binary: "/bin/ibid", Home: "/state"}, Args: args, ProxyURL: proxyURL}
	return run, setup.Describe(codex.Host).Relay.Prepare(run)
}

func TestTheUsersUpstreamIsKept(t *testing.T) {
	files := map[string]string{
		"config.toml": `openai_base_url = "http://file.test"
[model_providers.mine]
base_url = "http://mine.test"
[model_providers."v1.2"]
base_url = "http://dotted.test"`,
		"work.config.toml": `model_provider = "mine"`,
	}
	const builtIn, mine = "openai_base_url=", "model_providers.mine.base_url="
	for args, want := range map[string]struct{ upstream, key string }{
		"":                                       {"http://file.test", builtIn},
		"exec -c openai_base_url=http://a.test":  {"http://a.test", builtIn},
		`-copenai_base_url="http://a.test"`:      {"http://a.test", builtIn},
		"exec -- -c openai_base_url=http://a.b":  {"http://file.test", builtIn},
		"exec --ignore-user-config":              {"https://api.openai.com/v1", builtIn},
		"--profile=work":                         {"http://mine.test", mine},
		"-p work --config model_provider=openai": {"http://file.test", builtIn},
		"-c model_provider=v1.2":                 {"http://dotted.test", "model_providers="},
		"-p work -c model_providers.mine={base_url='http://b.test'}": {"http://b.test", mine},
	} {
		run, err := prepare(t, files, strings.Fields(args)...)
		if err != nil || run.Routes[0].Upstream != want.upstream {
			t.Errorf("%q: got %v and %v, want %s", args, run.Routes, err, want.upstream)
		}
		pointsAtProxy := func(arg string) bool { return strings.HasPrefix(arg, want.key) && strings.Contains(arg, proxyURL) }
		if !slices.ContainsFunc(run.Args, pointsAtProxy) {
			t.Errorf("%q: no %s in %q", args, want.key, run.Args)
		}
	}
}

func TestOnlyOpenAIsOwnAddressIsChosenByLogin(t *testing.T) {
	usual, _ := prepare(t, nil)
	own, _ := prepare(t, nil, "-c", "openai_base_url=http://a.test")
	if len(usual.Routes[0].Logins) != 1 || len(own.Routes[0].Logins) != 0 {
		t.Errorf("got %v and %v", usual.Routes, own.Routes)
	}
}

func TestWhatCannotBeRelayedIsRefused(t *testing.T) {
	for want, args := range map[string][]string{
		"--oss":              {"--oss"},
		`"ollama"`:           {"-c", "model_provider=ollama"},
		"broken.config.toml": {"-p", "broken"},
	} {
		_, err := prepare(t, map[string]string{"broken.config.toml": "= ="}, args...)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", args, err)
		}
	}
}

func TestNoTokenIsInAnArgument(t *testing.T) {
	t.Setenv("IBID_TOKEN", "the-secret")
	run, _ := prepare(t, nil)
	if all := strings.Join(run.Args, " "); strings.Contains(all, "the-secret") || !strings.Contains(all, "IBID_TOKEN") {
		t.Errorf("got %s", all)
	}
}

func TestTheUsersOwnHooksAreNotReplaced(t *testing.T) {
	run, _ := prepare(t, nil, "-c", "hooks.PreToolUse=[]")
	if all := strings.Join(run.Args, " "); strings.Count(all, "hooks.") != 1 {
		t.Errorf("got %s", all)
	}
}
