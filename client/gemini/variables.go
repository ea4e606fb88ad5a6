package gemini

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/subosito/gotenv"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/text/textfile"
)

// takenAnywhere lists the variables that Gemini CLI takes from a .env file even in an untrusted folder.
var takenAnywhere = []string{keyVariable, vertexKeyVariable, projectVariable, locationVariable}

// variables holds those of a .env file. The environment outranks them.
type variables map[string]string

func (v variables) get(name string) string {
	if value, isSet := os.LookupEnv(name); isSet {
		return value
	}
	return v[name]
}

// variableFiles lists the places in which Gemini CLI looks for a .env file, in its order.
func variableFiles(home, folder string, trusted, ignoresLocal bool) (paths []string) {
	for _, dir := range append(ancestors(folder), home) {
		if trusted {
			paths = append(paths, filepath.Join(dir, configFolder, ".env"))
		}
		if !ignoresLocal || dir == home {
			paths = append(paths, filepath.Join(dir, ".env"))
		}
	}
	return paths
}

// loadVariables reads the first file that exists. A folder that the user does not trust
// must not name an upstream, since the user's key would go there.
func loadVariables(paths []string, trusted bool) variables {
	first := slices.IndexFunc(paths, setup.Exists)
	if first < 0 {
		return nil
	}
	data, _ := textfile.ReadFile(paths[first]) // Gemini CLI too ignores a file that it cannot read
	found := variables{}
	// The parser stops at a line that it does not understand, where Gemini CLI goes on.
	for line := range bytes.Lines(data) {
		for name, value := range gotenv.Parse(bytes.NewReader(line)) {
			if trusted || slices.Contains(takenAnywhere, name) {
				found[name] = value
			}
		}
	}
	return found
}

// ancestors lists a folder and all above it, the nearest first.
func ancestors(folder string) []string {
	parent := filepath.Dir(folder)
	if parent == folder {
		return []string{folder}
	}
	return append([]string{folder}, ancestors(parent)...)
}
