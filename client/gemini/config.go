package gemini

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/cli/setup/jsonedit"
)

const configFolder = ".gemini"

// config is what Gemini CLI will know when it starts in the working folder.
type config struct {
	settings  settings
	variables variables
}

// settings has the administrator's and the user's files, the strongest first.
type settings []*jsonedit.Doc

func (s settings) get(path ...string) any {
	for _, file := range s {
		if value, found := file.Get(path...); found {
			return value
		}
	}
	return nil
}

// homeOf returns the folder that Gemini CLI takes for the user's.
func homeOf(userHome string) string { return cmp.Or(os.Getenv("GEMINI_CLI_HOME"), userHome) }

func settingsPath(folder string) string { return filepath.Join(folder, configFolder, "settings.json") }

func systemPaths() (overrides, defaults string) {
	overrides = "/etc/gemini-cli/settings.json"
	if runtime.GOOS == "darwin" {
		overrides = "/Library/Application Support/GeminiCli/settings.json"
	}
	overrides = cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), overrides)
	defaults = filepath.Join(filepath.Dir(overrides), "system-defaults.json")
	return overrides, cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), defaults)
}

func loadConfig(userHome string, args []string) (config, error) {
	var c config
	folder, err := os.Getwd()
	if err != nil {
		return c, err
	}
	// The host knows its folder by the real path.
	folder = withoutLinks(folder)
	home := homeOf(userHome)
	overrides, defaults := systemPaths()
	for _, path := range []string{overrides, settingsPath(home), defaults} {
		file, err := setup.ReadJSON(path)
		if err != nil {
			return c, fmt.Errorf("read Gemini CLI's settings: %w", err)
		}
		c.settings = append(c.settings, file)
	}
	trusted := isTrusted(home, folder, c.settings, args)
	if project, err := setup.ReadJSON(settingsPath(folder)); trusted && err == nil {
		c.settings = slices.Insert(c.settings, 1, project)
	}
	ignoresLocal := slices.Contains(args, "--ignore-env") || c.settings.get("advanced", "ignoreLocalEnv") == true
	c.variables = loadVariables(variableFiles(home, folder, trusted, ignoresLocal), trusted)
	return c, nil
}

func (c config) usesSandbox() bool {
	if stated := c.variables.get("GEMINI_SANDBOX"); stated != "" {
		return stated != "0" && stated != "false"
	}
	sandbox := c.settings.get("tools", "sandbox")
	_, namesOne := sandbox.(string)
	return namesOne || sandbox == true || c.settings.get("tools", "sandbox", "enabled") == true
}
