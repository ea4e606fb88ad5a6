package codex

import (
	"slices"
	"strings"
)

// flags is what the user's command line says of Codex's config.
type flags struct {
	// overrides has the KEY=VALUE of each -c.
	overrides []string
	// afterOverrides is the place after the last -c, where ibid's own must go: they then win, and
	// Codex drops those before a subcommand when there are others after it.
	afterOverrides    int
	profile           string
	ignoresUserConfig bool
	// local means a provider on this machine, as --oss chooses.
	local bool
}

func readFlags(args []string) (found flags) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	for i, arg := range args {
		if value, length := optionAt(args[i:], "-c", "--config"); length > 0 {
			found.overrides = append(found.overrides, value)
			found.afterOverrides = i + length
		}
		if value, length := optionAt(args[i:], "-p", "--profile"); length > 0 {
			found.profile = value
		}
		found.ignoresUserConfig = found.ignoresUserConfig || arg == "--ignore-user-config"
		found.local = found.local || arg == "--oss"
	}
	return found
}

// optionAt returns the value of the option that args begin with, and how many of them it takes up.
func optionAt(args []string, short, long string) (value string, length int) {
	if args[0] == short || args[0] == long {
		if len(args) == 1 {
			return "", 0
		}
		return args[1], 2
	}
	for _, prefix := range []string{long + "=", short + "=", short} {
		if value, found := strings.CutPrefix(args[0], prefix); found {
			return value, 1
		}
	}
	return "", 0
}

// setsHooks reports whether the user gives hooks by -c, which ibid's own would replace.
func (f flags) setsHooks() bool {
	return slices.ContainsFunc(f.overrides, func(override string) bool {
		key, _, _ := strings.Cut(override, "=")
		key = strings.TrimSpace(key)
		return key == "hooks" || key == "hooks.state" || key == "hooks."+guardEvent
	})
}
