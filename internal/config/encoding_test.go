package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/config"
)

func TestAnotherEncodingIsNamedWithItsRemedy(t *testing.T) {
	for _, text := range []string{"annotate.template = 'caf\xe9'\n", "#\x00 \x00a\x00\n\x00"} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		problems := config.Load(path).Problems
		if len(problems) != 1 || !strings.Contains(problems[0], "as UTF-8") {
			t.Errorf("%q: got %q", text, problems)
		}
	}
}
