package codex

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ibid/ibid/internal/cli/setup"
)

const (
	systemConfig    = "/etc/codex/config.toml"
	defaultProvider = "openai"
)

// config holds the keys of Codex's config that decide where a request goes. Codex takes
// none of them from a project's own config.
type config struct {
	provider      string
	openAIBaseURL string
	// baseURLs has an entry, which may be empty, for each provider that the user has defined.
	baseURLs map[string]string
}

type configLayer struct {
	Provider      string `toml:"model_provider"`
	OpenAIBaseURL string `toml:"openai_base_url"`
	Providers     map[string]struct {
		BaseURL string `toml:"base_url"`
	} `toml:"model_providers"`
}

func codexHome(userHome string) string {
	return setup.FolderFrom("CODEX_HOME", userHome, filepath.Join(userHome, ".codex"))
}

// loadConfig lays the files and the flags over each other in Codex's order.
func loadConfig(userHome string, flags flags) (config, error) {
	paths := []string{systemConfig}
	if !flags.ignoresUserConfig {
		paths = append(paths, filepath.Join(codexHome(userHome), "config.toml"))
	}
	if flags.profile != "" {
		paths = append(paths, filepath.Join(codexHome(userHome), flags.profile+".config.toml"))
	}
	merged := config{provider: defaultProvider, baseURLs: map[string]string{}}
	for _, path := range paths {
		data, err := setup.ReadConfig(path)
		if err != nil {
			return merged, err
		}
		if err := merged.lay(string(data)); err != nil {
			return merged, fmt.Errorf("%s: %w", path, err)
		}
	}
	for _, override := range flags.overrides {
		if err := merged.layOverride(override); err != nil {
			return merged, err
		}
	}
	return merged, nil
}

func (c *config) lay(text string) error {
	var layer configLayer
	if err := toml.Unmarshal([]byte(text), &layer); err != nil {
		return err
	}
	c.provider = cmp.Or(layer.Provider, c.provider)
	c.openAIBaseURL = cmp.Or(layer.OpenAIBaseURL, c.openAIBaseURL)
	for id, provider := range layer.Providers {
		c.baseURLs[id] = cmp.Or(provider.BaseURL, c.baseURLs[id])
	}
	return nil
}

// layOverride reads KEY=VALUE as Codex does: every dot parts the key, and a value that is no TOML is a string.
func (c *config) layOverride(override string) error {
	key, value, _ := strings.Cut(override, "=")
	var parts []string
	for part := range strings.SplitSeq(strings.TrimSpace(key), ".") {
		parts = append(parts, inline(part))
	}
	assignment := strings.Join(parts, ".") + " = "
	if c.lay(assignment+value) == nil {
		return nil
	}
	if err := c.lay(assignment + inline(strings.Trim(strings.TrimSpace(value), `"'`))); err != nil {
		return fmt.Errorf("-c %s: %w", key, err)
	}
	return nil
}

// inline writes a string, a list or a map as a TOML value on one line.
func inline(value any) string {
	var out strings.Builder
	// Those types always encode.
	_ = toml.NewEncoder(&out).SetTablesInline(true).Encode(map[string]any{"v": value})
	return strings.TrimSpace(strings.TrimPrefix(out.String(), "v = "))
}
