package toolcall

import (
	"encoding/json"
	"strings"
	"testing"
)

func argumentsOf(key string, value any) []byte {
	arguments, _ := json.Marshal(map[string]any{key: value})
	return arguments
}

func TestWhatCommandsPrint(t *testing.T) {
	for want, commands := range map[Prints][]string{
		Log: {
			"go test ./...", "cd web && npm run build 2>&1 | tail -40", "CI=1 timeout 60 npx vitest run", "make -j 4 all",
			"source .venv/bin/activate && python3.12 -m pytest -x | grep -v PASSED", "./gradlew clean test", "uv run pytest; echo $?",
			`bash -lc "cargo build"`, "sudo apt-get install -y jq", "node_modules/.bin/tsc", "(cd a && make) | tee build.log",
		},
		Hits | Paths: {"grep -rn TODO src | head -20", `rg -n Init $(go env GOMODCACHE)`, "git grep -n x", "find . -name '*.go' | xargs grep -n x"},
		Paths:        {"find . -type f | sort", "rg --files", "grep -rl x .", "git ls-files", "ls -la"},
		Numbered:     {"nl -ba a.go | sed -n '1,20p;40,60p'", "cat -n a.go"},
		Snapshot:     {"agent-browser snapshot | head -80"},
	} {
		for _, command := range commands {
			if got := Expect("Bash", argumentsOf("command", command)).Prints; got != want {
				t.Errorf("%s prints %b, want %b", command, got, want)
			}
		}
	}
}

func TestCommandsThatMayPrintAFile(t *testing.T) {
	for _, command := range []string{
		"cat a.log", "git show HEAD:a.log", "ssh host cat a.log", "./show.sh", "./test", "bin/make", "python show.py", "go run .",
		"npm run dump", "make print-config", "make test && cat a.log", "make test; tail -5 a.log", "make test | cat - a.log",
		"make test || head a.log", `make; echo "$(cat a.log)"`, "make; x=$(<a.log); echo $x", "export x=$(cat a.log); make",
		"tail -5 < a.log", "make test | diff - a.log", "make | grep error a.log", "make | grep -r error", "grep error a.log",
		"rg -tjson error", "grep -e -n a.log", "grep -rn x . && sed -n 1,9p a.log", "find . -exec cat {} +", "ls | xargs cat",
		"make() { cat a.log; }; make", "gcc -E a.c", "cmake -E cat a.log", "ruff check --diff", "gofmt a.go", "bun build a.ts",
		"go mod edit -print", "docker run x cat a.log", `sh -c "cat a.log"`, "$TOOL test", "nl a.log", "make 'unclosed", "",
		"while read l; do echo $l; done < a.log", "curl https://example.com/a.json", strings.Repeat("(", 1<<20),
	} {
		if got := Expect("Bash", argumentsOf("command", command)); !got.Any(File | Unknown) {
			t.Errorf("%.60s prints %b", command, got.Prints)
		}
	}
}

func TestWhatCodePrints(t *testing.T) {
	for code, want := range map[string]Prints{
		"import subprocess\nsubprocess.run(['pytest', '-q'])":                    Log,
		"from hermes_tools import terminal\nprint(terminal('make')['output'])":   Log,
		"for i in range(9):\n    print(f'\\r{i}%', end='')":                      Log,
		"print(open('a.log').read())":                                            Unknown,
		"import subprocess\nsubprocess.run(['cat', 'a.log'])":                    Unknown,
		"import os\nos.system(command)":                                          Unknown,
		"from hermes_tools import terminal\nprint(terminal('make' + '; cat a'))": Unknown,
		"import show\nprint(1)":                                                  Unknown,
	} {
		if got := Expect("execute_code", argumentsOf("code", code)).Prints; got != want {
			t.Errorf("%q prints %b, want %b", code, got, want)
		}
	}
}

func TestWhatToolsReturn(t *testing.T) {
	for _, c := range []struct {
		tool, arguments string
		want            Output
	}{
		{"read", `{"path":"a.go","offset":40}`, Output{Prints: File, Reads: true, FirstLine: 40}},
		{"mcp__fs__readTextFile", `{}`, Output{Prints: File, Reads: true, FirstLine: 1}},
		{"str_replace_editor", `{"command":"view","path":"a"}`, Output{Prints: File | Numbered, Reads: true, FirstLine: 1}},
		{"mcp__github__get_file_contents", `{"repo":"a"}`, Output{Prints: Unknown}},
		{"web_fetch", `{"url":"https://example.com/package.json"}`, Output{Prints: Unknown}},
		{"get_user", `{"id":"7"}`, Output{Prints: Data}},
		{"Grep", `{"pattern":"x","path":"build.log"}`, Output{Prints: Hits | File}},
		{"Grep", `{"pattern":"x","path":"src"}`, Output{Prints: Hits | Paths | Data}},
		{"write_stdin", `{"chars":"make\n"}`, Output{Prints: Unknown, Runs: true}},
		{"shell", `{"command":["bash","-lc","make"]}`, Output{Prints: Log, Runs: true, Enveloped: true}},
		{"browser_navigate", `{"url":"http://localhost/"}`, Output{Prints: Snapshot | Data}},
		{"tool_call", `{"id":"openclaw:core:memory_search","args":{"query":"x"}}`, Output{Prints: Data, Dispatched: true}},
	} {
		if got := Expect(c.tool, []byte(c.arguments)); got != c.want {
			t.Errorf("%s %s: %+v, want %+v", c.tool, c.arguments, got, c.want)
		}
	}
}
