package setup

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/ibid/ibid/internal/local/home"
)

func TestTheSmallestPluginGetsEverySharedStep(t *testing.T) {
	t.Setenv("IBID_ADDRESS", "")
	env := Env{UserHome: t.TempDir(), Home: home.Dir(t.TempDir()), Binary: "/opt/ibid"}
	folder := filepath.Join(env.UserHome, "extensions", "ibid")
	host := NewHost(Description{Name: "small", Plugin: &Plugin{
		Folder:    func(Env) string { return folder },
		Files:     map[string]fs.FS{"js": fstest.MapFS{"index.ts": {Data: []byte("plugin")}}},
		RoundTrip: func(context.Context, Env) Finding { return Pass("folded") },
	}})
	apply := func(plan Plan, err error) {
		t.Helper()
		if err == nil {
			err = plan.Apply(io.Discard)
		}
		if err != nil {
			t.Fatal(err)
		}
	}

	apply(host.Install(env))
	if !host.Installed(env) || !Exists(filepath.Join(folder, "js", "index.ts")) || settingsIn(folder).Binary != env.Binary {
		t.Error("the plugin's files or its settings are missing")
	}
	if got := host.Examine(t.Context(), env); !slices.Equal(got, []Finding{Pass("folded")}) {
		t.Errorf("the findings are %v", got)
	}
	if err := os.WriteFile(env.Home.Paused(), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := host.Examine(t.Context(), env); len(got) > 0 {
		t.Errorf("during a pause the findings are %v", got)
	}
	apply(host.Uninstall(env))
	if host.Installed(env) {
		t.Error("the plugin is still there")
	}
}
