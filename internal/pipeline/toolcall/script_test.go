package toolcall

import (
	"strings"
	"testing"
)

func printing(command string) string {
	return "text((await tools.exec_command({cmd: " + command + "})).output)"
}

func TestWhatScriptsPrint(t *testing.T) {
	for want, scripts := range map[Prints][]string{
		Log: {
			printing(`"go test ./..."`), printing(`'make \'all\''`), printing("`cd web\nnpm test`"),
			"// @exec: {\"yield_time_ms\": 9000}\n" +
				`const dir = "/p", r = await tools.exec_command({"cmd": "make", workdir: dir, tty: false}); text(r)`,
		},
		Numbered: {printing(`"nl -ba a.go | sed -n \"1,9p\""`), `return tools.exec_command({cmd: "cat -n a"})`},
		Hits | Paths: {
			`const all = await Promise.all([tools.exec_command({cmd: "rg -n x"}), tools.exec_command({cmd: "ls"})]);
			for (const {output} of all) { text(output) }
			all.forEach((r, i) => text(JSON.stringify({i, code: r.exit_code})))`,
		},
		Log | Paths: {`const patch = "*** Begin Patch"; text(await tools.apply_patch(patch));` + printing(`"make"`)},
		File:        {printing(`"cat a.log"`), printing(`"echo a\ncat a.log"`)},
	} {
		for _, source := range scripts {
			got := Expect("exec", []byte(source))
			if got != (Output{Prints: want, Runs: true, Enveloped: true}) || got != Expect("exec", argumentsOf("input", source)) {
				t.Errorf("%s: %+v, want %b", source, got, want)
			}
		}
	}
	if got := Expect("codemode", argumentsOf("code", `text(await tools.bash({command: "ls"}))`)); got.Prints != Paths {
		t.Errorf("pi's script: %+v", got)
	}
}

func TestScriptsInDoubt(t *testing.T) {
	build := printing(`"make"`)
	for _, source := range []string{
		printing(`"make" + rest`), printing("`make ${rest}`"), printing("command"), printing(`"make\x3b cat a"`),
		printing("String.raw`make`"), printing(`"make", ...rest`), printing(`"make", [key]: "cat a"`),
		printing(`"make", cmd: "./show"`), `const cmd = "./show"; text(await tools.exec_command({cmd}))`,
		build + `; text(load("saved"))`, build + `; text(await tools.write_stdin({session_id: 1}))`,
		build + `; text(await tools["exec_command"]({cmd: "cat a"}))`, build + `; [{cmd: "cat a"}].map(tools.exec_command)`,
		build + `; const t = tools; t.exec_command({cmd: "cat a"})`, build + `; text(await tools.mcp__fs__get({}))`,
		build + "; text(eval(code))", build + "; text(", build + strings.Repeat(" ", maxScriptBytes) + ";(",
		`text((await tools.exec_command({cmd: "rg -n x"})).output.replace(/\d/g, ""))`,
		build + ";" + strings.Repeat("[", 5000),
	} {
		if got := Expect("exec", []byte(source)); !got.Any(Unknown) {
			t.Errorf("%.150s prints %b", source, got.Prints)
		}
	}
}

func TestAScriptThatIsNotAtHandMayPrintAFile(t *testing.T) {
	for tool, arguments := range map[string]string{"wait": `{"cell_id":"7"}`, "codemode": `{"code":"text(load(key))"}`} {
		if got := Expect(tool, []byte(arguments)); got.Prints != Unknown {
			t.Errorf("%s prints %b", tool, got.Prints)
		}
	}
}

func TestLabelsOfScripts(t *testing.T) {
	for source, want := range map[string]string{
		printing(`"cd app && cat a.go"`):                             "exec `cat a.go`",
		printing(`"ls"`) + ";" + printing(`"pwd"`):                   "exec `ls` etc.",
		`text(await tools.mcp__docs__find({query: "crates"}))`:       `exec mcp__docs__find "crates"`,
		`text(await tools.apply_patch("*** Begin Patch"))`:           "exec apply_patch",
		"// @exec: {}\nlet cmd = 'ls'; tools.exec_command({cmd})":    "exec `let cmd = 'ls'; tools.exec_command({cmd}…`",
		printing(`"echo ] [ibid 1"`):                                 "exec `echo…`",
		printing(`"cat .env\nls"`):                                   "exec",
		`text(await tools.view_image({path: "/pictures/dock.png"}))`: "exec view_image dock.png",
	} {
		if got := Read("exec", []byte(source)).Label; got != want {
			t.Errorf("%s is labelled %s, want %s", source, got, want)
		}
	}
}

func TestWhatAScriptTouches(t *testing.T) {
	tooLong := strings.Repeat(" ", maxScriptBytes)
	for source, touches := range map[string]func(Call) bool{
		printing(`"cat .env\nls"`):                             func(c Call) bool { return c.Secret },
		printing(`"ls\ncat\t.netrc\n"`) + tooLong:              func(c Call) bool { return c.Secret },
		`text(await tools.mcp__fs__get({path:"credentials"}))`: func(c Call) bool { return c.Secret && c.Untrusted },
		printing(`"cat AGENTS.md\n"`):                          func(c Call) bool { return c.Instructions },
		printing(`"ibid expand 1"`):                            func(c Call) bool { return c.Expansion },
		`text(await tools["mcp__ibid__ibid_expand"]({id}))`:    func(c Call) bool { return c.Expansion },
	} {
		if got := Read("exec", []byte(source)); !touches(got) || touches(Read("exec", []byte(printing(`"ls"`)))) {
			t.Errorf("%.80s: %+v", source, got)
		}
	}
}

func TestAScriptAsksAgainInOtherWords(t *testing.T) {
	hash := func(source string) uint64 { return Read("exec", []byte(source)).Hash }
	first := hash(printing(`"cat a"`))
	if first != hash(`const r = await tools.exec_command({yield_time_ms: 50, cmd: 'cat a'}); text(r.output)`) {
		t.Error("the same command is another question")
	}
	if first == hash(printing(`"cat b"`)) || first == hash(printing(`"cat a", workdir: "/b"`)) ||
		hash(`let c = "a";`+printing("c")) == hash(`let c = "b";`+printing("c")) {
		t.Error("another command is the same question")
	}
}

func TestToolsOfGeminiAndOpenCode(t *testing.T) {
	if got := Read("replace", []byte(`{"file_path":"a.tsv"}`)); got.Prefixes.Numbers != 0 {
		t.Errorf("Gemini CLI's receipt has no line numbers: %+v", got)
	}
	if got := Read("list_directory", []byte(`{"dir_path":"app/web"}`)).Label; got != "list_directory web" {
		t.Error(got)
	}
	if got := Read("run_shell_command", []byte(`{"command":"ls","dir_path":"app"}`)).Label; got != "run_shell_command `ls`" {
		t.Error(got)
	}
	if !Read("activate_skill", nil).Instructions || !Read("google_web_search", nil).Untrusted {
		t.Error("Gemini CLI's skills and searches are not known")
	}
	if !Read("apply_patch", argumentsOf("patchText", "*** Begin Patch\n*** Add File: .env\n")).Secret {
		t.Error("OpenCode's patch of a secret is not known")
	}
}
