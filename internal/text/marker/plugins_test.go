package marker

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/text/constants"
)

// pluginSource returns the plugins' Python and TypeScript, which cannot import this package.
func pluginSource(t *testing.T) string {
	var source strings.Builder
	clients := os.DirFS("../../../client")
	err := fs.WalkDir(clients, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), "test") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case path.Ext(name) != ".py" && path.Ext(name) != ".ts":
			return nil
		}
		text, err := fs.ReadFile(clients, name)
		source.Write(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return source.String()
}

func findInPlugins(t *testing.T, pattern string) [][]string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(pluginSource(t), -1)
	if len(found) == 0 {
		t.Fatalf("no plugin has %s", pattern)
	}
	return found
}

func TestPluginsPatternsFindTheIDOfAMarkerAndOfNothingElse(t *testing.T) {
	for _, found := range findInPlugins(t, `(?:r"|/)(\\\[ibid[^"/]*)`) {
		pattern := regexp.MustCompile(found[1])
		for _, introduction := range []Introduction{NoIntroduction, FoldIntroduction, GapIntroduction} {
			text := Format(someID, "3 lines", introduction)
			if got := pattern.FindAllStringSubmatch(text, -1); len(got) != 1 || got[0][1] != someID {
				t.Errorf("%s finds %q in %s", pattern, got, text)
			}
		}
		if other := Placeholder("pattern") + Note("12: tokens"); pattern.MatchString(other) {
			t.Errorf("%s matches %s", pattern, other)
		}
	}
}

func TestTheClientsConstantsFitTheGrammar(t *testing.T) {
	if constants.MarkerOpening != Opening || constants.PlaceholderOpening != PlaceholderOpening {
		t.Errorf("clients look for %q and %q", constants.MarkerOpening, constants.PlaceholderOpening)
	}
}
