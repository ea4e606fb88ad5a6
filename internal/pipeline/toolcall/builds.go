package toolcall

import (
	"slices"
	"strings"
)

var (
	// buildTools build, test or check, whatever their arguments.
	buildTools = strings.Fields(`pytest py.test unittest tox nox mypy pyright flake8 pylint jest vitest mocha
		ava tsc tsgo eslint webpack rspec phpunit ctest gotestsum golangci-lint
		staticcheck gcc g++ cc c++ clang clang++ rustc javac xcodebuild msbuild`)

	// buildCommands are the subcommands of other tools that do so, or install.
	buildCommands = map[string]string{
		"go":         "build test vet install get mod generate",
		"cargo":      "build test check clippy install fetch bench nextest add update",
		"npm":        "install i ci test t add update rebuild",
		"pnpm":       "install i add update",
		"yarn":       "install add",
		"bun":        "install i add",
		"deno":       "test check lint install",
		"pip":        "install uninstall wheel download",
		"pip3":       "install uninstall wheel download",
		"uv":         "sync add lock build",
		"poetry":     "install add lock build",
		"conda":      "install create update",
		"mamba":      "install create",
		"micromamba": "install create",
		"apt":        "install update upgrade",
		"apt-get":    "install update upgrade",
		"apk":        "add update",
		"dnf":        "install",
		"yum":        "install",
		"brew":       "install upgrade update",
		"gem":        "install",
		"bundle":     "install",
		"composer":   "install update require",
		"docker":     "build pull",
		"podman":     "build pull",
		"dotnet":     "build test restore publish",
		"swift":      "build test",
		"bazel":      "build test",
		"meson":      "setup compile test install",
		"mix":        "compile test deps.get",
		"ruff":       "check",
		"biome":      "check lint ci",
		"playwright": "test install",
		"vite":       "build",
		"next":       "build lint",
		"flutter":    "build test",
		"zig":        "build test",
		"rustup":     "install update",
		"opam":       "install",
		"dune":       "build test",
	}

	// taskRunners run a project's own recipes. Only a name tells what one does.
	taskRunners = strings.Fields(`make gmake ninja just task mise rake gradle gradlew mvn mvnw sbt npm pnpm yarn
		bun turbo`)
	taskNames = strings.Fields(`all build test tests check lint typecheck compile install clean ci verify
		package assemble vet e2e coverage`)

	// printingOptions make a build tool print source text or settings.
	printingOptions = strings.Fields(`-E --diff --showConfig --print-config --stdin --stdin-file-path
		--stdin-filename -print --dry-run /dev/stdout -`)
)

// builds reports whether a command is a known build, test or install tool.
func builds(name string, args []string) bool {
	if slices.ContainsFunc(args, func(arg string) bool {
		option, _, _ := strings.Cut(arg, "=")
		return slices.Contains(printingOptions, option)
	}) {
		return false
	}
	operands := operandsOf(args)
	switch {
	case slices.Contains(buildTools, name):
		return true
	case name == "cmake":
		return !slices.Contains(args, "-P")
	case len(operands) > 1 && name == "go" && operands[0] == "mod":
		return operands[1] == "tidy" || operands[1] == "download"
	case len(operands) > 1 && name == "uv" && operands[0] == "pip":
		return builds("pip", operands[1:])
	case len(operands) > 0 && slices.Contains(strings.Fields(buildCommands[name]), operands[0]):
		return true
	case !slices.Contains(taskRunners, name):
		return false
	case len(operands) == 0:
		return slices.Contains([]string{"make", "gmake", "ninja", "yarn"}, name) && !hasOption(args, "np")
	case operands[0] == "run" && len(operands) > 1:
		return isTask(operands[1])
	case name == "bun" || name == "pnpm" || name == "yarn":
		return isTask(operands[0]) && operands[0]+name != "buildbun" // bun build prints the bundle
	}
	return !slices.ContainsFunc(operands, func(task string) bool { return !isTask(task) })
}

// operandsOf drops options, settings, and the values of options that choose a directory or a count.
func operandsOf(args []string) []string {
	var operands []string
	for i, arg := range args {
		isValue := i > 0 && slices.Contains([]string{"-C", "-j", "--prefix", "--filter", "--cwd"}, args[i-1]) && !isTask(arg)
		if !isValue && !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			operands = append(operands, arg)
		}
	}
	return operands
}

// isTask accepts a known name, also with a qualifier as in "test:unit".
func isTask(name string) bool {
	if at := strings.IndexAny(name, ":-_"); at >= 0 {
		name = name[:at]
	}
	return slices.Contains(taskNames, name)
}
