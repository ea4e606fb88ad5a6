package toolcall

import (
	"path"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/lazy"
)

var (
	// quietPrograms print nothing, or a few words of their own.
	quietPrograms = strings.Fields(`cd pushd popd pwd echo printf true false : set unset exit sleep wait test [
		mkdir rmdir rm cp mv touch chmod ln which date nproc`)
	listingPrograms = strings.Fields("ls tree wc du stat file realpath dirname basename")
	filePrograms    = strings.Fields("cat head tail sed awk less more bat tac cut sort uniq tee diff jq yq")
	browserPrograms = strings.Fields("agent-browser chrome-devtools playwright-cli")
	shells          = strings.Fields("sh bash zsh dash")

	// launchers run the command that follows their own options.
	launchers = [][]string{
		{"env"}, {"sudo"}, {"time"}, {"nice"}, {"timeout"}, {"command"}, {"npx"}, {"bunx"}, {"uvx"},
		{"uv", "run"}, {"poetry", "run"}, {"pipenv", "run"}, {"bundle", "exec"}, {"pnpm", "exec"}, {"npm", "exec"},
	}
	python        = lazy.Regexp(`^python[\d.]*$`)
	launcherValue = lazy.Regexp(`^(-.*|\w+=.*|[\d.]+[smh]?)$`)
	lineRange     = lazy.Regexp(`^(\d+(,(\d+|\$))?[pq];? *)+$`)
	countOption   = lazy.Regexp(`^(-n|-n?\+?\d+|\+?\d+|--lines=\+?\d+)$`)
	activation    = lazy.Regexp(`(^|/)activate$`)
)

// printedByProgram returns what one command prints, given what is piped into it.
func printedByProgram(argv []string, piped Prints, depth int) Prints {
	if len(argv) == 0 || depth > maxShellDepth || isProjectScript(argv[0]) {
		return Unknown
	}
	name, args := path.Base(argv[0]), argv[1:]
	if inner, ok := launched(name, args); ok {
		return printedByProgram(inner, piped, depth+1)
	}
	if passesLinesOn(name, args) {
		return piped
	}
	switch {
	case slices.Contains(shells, name) && len(args) == 2 && hasOption(args[:1], "c"):
		return piped | printedByShell(args[1], depth+1)
	case name == "xargs" && len(args) > 0 && piped == Paths:
		command := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-0" })
		return printedByProgram(command, File, depth+1)
	}
	return printedByTool(name, args, piped)
}

// printedByTool is printedByProgram for a program that runs no other command.
func printedByTool(name string, args []string, piped Prints) Prints {
	switch {
	case (name == "echo" || name == "printf") && strings.Contains(strings.Join(args, ""), computed):
		// Mostly a name in a loop, and in any case not a build's log.
		return Paths
	case slices.Contains(quietPrograms, name) && !slices.Contains(args, "/dev/stdout"):
		return 0
	case (name == "source" || name == ".") && len(args) > 0 && activation().MatchString(args[0]):
		return 0
	case slices.Contains(listingPrograms, name), name == "go" && len(args) > 0 && args[0] == "env":
		return Paths
	case name == "find" || name == "fd":
		if hasOption(args, "", "-exec", "-execdir", "-ok", "-okdir", "-x", "-X", "--exec", "--exec-batch") {
			return Unknown
		}
		return Paths
	case isSearch(name):
		return printedBySearch(args)
	case name == "git":
		return printedByGit(args)
	case name == "nl" && hasOption(args, "", "-ba") && len(args) <= 2, name == "cat" && len(args) > 0 && args[0] == "-n":
		return Numbered
	case name == "diff":
		return File | Diff | piped&(Log|Unknown)
	case name == "nl" || slices.Contains(filePrograms, name):
		return File | piped&(Log|Unknown)
	case slices.Contains(browserPrograms, name):
		if hasOption(args, "", "eval", "evaluate-script", "get", "run-code") {
			return Unknown
		}
		return Snapshot
	case builds(name, args):
		// Given text on its input, a tool may print that text.
		return Log | piped
	}
	return Unknown
}

// isProjectScript reports whether a program, such as "./test", may only share a known tool's name.
func isProjectScript(program string) bool {
	directory, name := path.Dir(program), path.Base(program)
	installed := name == program || strings.HasSuffix(directory, "/bin") || strings.HasSuffix(directory, "/.bin")
	return !installed && name != "gradlew" && name != "mvnw"
}

func launched(name string, args []string) (argv []string, ok bool) {
	if python().MatchString(name) && len(args) > 1 && args[0] == "-m" {
		return args[1:], true
	}
	for _, launcher := range launchers {
		if own := len(launcher) - 1; name == launcher[0] && len(args) >= own && slices.Equal(args[:own], launcher[1:]) {
			for args = args[own:]; len(args) > 0 && launcherValue().MatchString(args[0]); {
				args = args[1:]
			}
			return args, true
		}
	}
	return nil, false
}

// passesLinesOn reports whether a command prints only whole lines of its input.
func passesLinesOn(name string, args []string) bool {
	switch {
	case name == "tee":
		return true
	case name == "cat":
		return len(args) == 0
	case name == "sort" || name == "uniq":
		return len(args) == 0 || len(args) == 1 && args[0] == "-u"
	case name == "head" || name == "tail":
		return !slices.ContainsFunc(args, func(arg string) bool { return !countOption().MatchString(arg) })
	case name == "sed":
		return len(args) == 2 && args[0] == "-n" && lineRange().MatchString(args[1])
	case isSearch(name) && name != "rg":
		// With one operand, which is the pattern, grep reads its input.
		operands := 0
		for i, arg := range args {
			if !strings.HasPrefix(arg, "-") && (i == 0 || !slices.Contains([]string{"-A", "-B", "-C", "-m"}, args[i-1])) {
				operands++
			}
		}
		return operands == 1 && !hasOption(args, "rRnofed") && !slices.ContainsFunc(args, isLongOption)
	}
	return false
}

func isLongOption(arg string) bool { return strings.HasPrefix(arg, "--") }

func isSearch(name string) bool {
	return name == "grep" || name == "egrep" || name == "fgrep" || name == "rg"
}

func printedBySearch(args []string) Prints {
	switch {
	case hasOption(args, "N", "--no-line-number", "--json"):
		return File
	case hasOption(args, "n", "--line-number", "--vimgrep"):
		return Hits | Paths
	case hasOption(args, "lc", "--files", "--files-with-matches", "--count"):
		return Paths
	}
	return File
}

func printedByGit(args []string) Prints {
	if len(args) > 2 && args[0] == "-C" {
		args = args[2:]
	}
	if len(args) > 1 && args[0] == "--no-pager" {
		args = args[1:]
	}
	if len(args) == 0 {
		return Unknown
	}
	command, args := args[0], args[1:]
	switch {
	case command == "grep":
		return printedBySearch(args)
	case command == "clone" || command == "fetch":
		return Log
	case command == "ls-files" || command == "ls-tree" || command == "rev-parse":
		return Paths
	case command == "status" && !hasOption(args, "v", "--verbose"):
		return Paths
	case command == "diff" && hasOption(args, "", "--name-only"):
		return Paths
	case command == "diff", command == "show" && !slices.ContainsFunc(args, namesBlob):
		return File | Diff
	case command == "show" || command == "blame":
		return File
	}
	return Unknown
}

// namesBlob reports whether an argument of git's is a file in a revision, as "HEAD:fix.patch" is.
func namesBlob(arg string) bool { return !strings.HasPrefix(arg, "-") && strings.Contains(arg, ":") }

var shortOptions = lazy.Regexp(`^-[A-Za-z]{1,5}\d*$`)

// hasOption looks for one of the letters, also in a cluster such as "-rn", or one of the words.
func hasOption(args []string, letters string, words ...string) bool {
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if i > 0 && args[i-1] == "-e" {
			continue
		}
		inCluster := strings.ContainsAny(arg, letters) && shortOptions().MatchString(arg) && !takesValue(arg, letters)
		if inCluster || slices.Contains(words, arg) {
			return true
		}
	}
	return false
}

// takesValue reports whether the letter is part of a value, as the "n" in "-tjson" is.
func takesValue(cluster, letters string) bool {
	return strings.ContainsAny(cluster[:strings.IndexAny(cluster, letters)], "tTgef")
}
