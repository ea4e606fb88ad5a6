package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/ibid/ibid/internal/cli/setup"
)

// isTrusted reports whether Gemini CLI trusts a folder.
func isTrusted(home, folder string, settings settings, args []string) bool {
	stated := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE")
	switch {
	case stated == "false" || os.Getenv("GEMINI_RESTRICTED_MODE") == "true":
		return false
	case stated == "true" || slices.Contains(args, "--skip-trust"):
		return true
	case settings.get("security", "folderTrust", "enabled") == false:
		return true
	}
	usual := filepath.Join(home, configFolder, "trustedFolders.json")
	file, err := setup.ReadJSON(cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), usual))
	if err != nil {
		return false
	}
	value, _ := file.Get()
	rules, _ := value.(map[string]any)
	level := levelOf(folder, rules)
	return level == "TRUST_FOLDER" || level == "TRUST_PARENT"
}

// levelOf returns what the rule with the longest path says, of those that cover the folder.
func levelOf(folder string, rules map[string]any) (level any) {
	above := ancestors(withoutLinks(folder))
	longest := 0
	for path, rule := range rules {
		covered := path
		if rule == "TRUST_PARENT" {
			covered = filepath.Dir(path)
		}
		outranks := len(path) > longest || len(path) == longest && rule == "DO_NOT_TRUST"
		if outranks && slices.Contains(above, withoutLinks(covered)) {
			longest = len(path)
			level = rule
		}
	}
	return level
}

func withoutLinks(path string) string {
	resolved, _ := filepath.EvalSymlinks(path) // a missing path stays as it is
	return cmp.Or(resolved, filepath.Clean(path))
}
