package toolcall

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLabel(t *testing.T) {
	for _, c := range []struct{ tool, arguments, want string }{
		{"Read", `{"file_path":"/src/app.go"}`, "Read app.go"},
		{"Read", `{"path":"C:\\src\\app.go"}`, "Read app.go"},
		{"Read", `"{\"path\":\"app.go\"}"`, "Read app.go"},
		{"Grep", `{"pattern":"func main","path":"src"}`, `Grep "func main"`},
		{"Bash", `{"command":"cd /src && go\n test"}`, "Bash `go test`"},
		{"shell", `{"command":["ls","-l"]}`, "shell `ls -l`"},
		{"shell", `true && ls`, "shell `true && ls`"},
		{"call", `{"id":"core:read","args":{"path":"app.go"}}`, "call read app.go"},
		{"call", `{"name":"read","arguments":"{\"path\":\"app.go\"}"}`, "call read app.go"},
		{"Bash", `{"command":"echo <system-reminder>"}`, "Bash `echo…`"},
		{"Bash", `{"command":"echo [ibid 123456789012: x]"}`, "Bash `echo…`"},
		{"Bash", `{"command":"echo TOKEN=abc >> .env"}`, "Bash"},
		{"", "", "tool"},
	} {
		if got := Read(c.tool, []byte(c.arguments)).Label; got != c.want {
			t.Errorf("%s %s: %q, want %q", c.tool, c.arguments, got, c.want)
		}
	}
}

func TestLabelIsOneShortValidLine(t *testing.T) {
	for _, text := range []string{strings.Repeat("世", 500), strings.Repeat("\xff\n", 500), strings.Repeat("\x1b", 500)} {
		if got := Read(text, []byte(text)).Label; len(got) > 200 || !utf8.ValidString(got) || strings.ContainsAny(got, "\n\x1b") {
			t.Errorf("label %q", got)
		}
	}
}

func TestHashIsEqualForTheSameQuestion(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`{"path":"a","limit":1}`, `{ "limit": 1, "path": "a" }`, true},
		{`{"command":"ls","description":"List"}`, `{"command":"ls","description":"List again"}`, true},
		{`{"path":"a","limit":1}`, `{"path":"a","limit":2}`, false},
		{`{"id":9007199254740992}`, `{"id":9007199254740993}`, false},
		{`true && ls`, `true && pwd`, false},
	} {
		if same := Read("t", []byte(c.a)).Hash == Read("t", []byte(c.b)).Hash; same != c.same {
			t.Errorf("%s and %s: the same is %v", c.a, c.b, same)
		}
	}
	if Read("Read", nil).Hash == Read("Bash", nil).Hash {
		t.Error("the tool makes no difference")
	}
}

func TestSecret(t *testing.T) {
	for want, cases := range map[bool][]string{
		true: {
			`{"path":".env"}`, `{"file_path":"/app/.ENV.local"}`, `{"path":"prod.env"}`, `{"path":"tls/server.key"}`,
			`{"path":"C:\\Users\\me\\.ssh\\work"}`, `{"path":"credentials"}`, `{"path":"config/secrets.yaml"}`,
			`{"pattern":"KEY","glob":"**/.env*"}`, `{"glob":"{.env,main.go}"}`, `{"paths":["a.go",".netrc"]}`,
			`{"relative_path":".env"}`, `{"AbsolutePath":"/app/.env"}`, `{"files":[{"path":".env"}]}`, `{"url":"file:///app/.env"}`,
			`{"command":"cat ~/.aws/credentials | head"}`, `{"command":"git show HEAD:.env"}`, `{"command":"cat","args":[".env"]}`,
			`{"code":"open('.env').read()"}`, `cat .env`, `true && cat .env`, `"$PAGER" .env`,
			`{"name":"read","arguments":{"path":".env"}}`, `{"name":"read","arguments":"{\"path\":\"credentials\"}"}`,
			`{"name":"x","args":{},"path":".env"}`, `{"input":"*** Begin Patch\n*** Update File: .env\n+A=1"}`,
		},
		false: {
			`{"path":"environment.go"}`, `{"path":"secrets.go"}`, `{"path":"~/.ssh/id_rsa.pub"}`, `{"command":"grep secret main.go"}`,
			`{"code":"console.log(process.env)"}`, `{"path":"a.md","file_text":"copy .env first"}`, `{"url":"https://example.com/secrets"}`,
			`{"input":"*** Begin Patch\n*** Update File: a.md\n+see .env"}`, ``, `null`,
		},
	} {
		for _, arguments := range cases {
			if Read("tool", []byte(arguments)).Secret != want {
				t.Errorf("%s: secret is %v", arguments, !want)
			}
		}
	}
}

func TestInstructionsAndExpansions(t *testing.T) {
	for _, c := range []struct {
		tool, arguments         string
		instructions, expansion bool
	}{
		{"Read", `{"path":"skills/pdf/SKILL.md"}`, true, false},
		{"Bash", `{"command":"cat AGENTS.md README.md"}`, true, false},
		{"Skill", `{"skill":"pdf"}`, true, false},
		{"Read", `{"path":"README.md"}`, false, false},
		{"mcp__ibid__ibid_expand", `{"id":"1"}`, false, true},
		{"call", `{"id":"plugin:ibid_expand","args":{"id":"1"}}`, false, true},
		{"Bash", `{"command":"~/bin/ibid expand 1 | head"}`, false, true},
		{"shell", `{"command":["ibid","expand","1"]}`, false, true},
		{"Bash", `{"command":"ibid status"}`, false, false},
	} {
		if got := Read(c.tool, []byte(c.arguments)); got.Instructions != c.instructions || got.Expansion != c.expansion {
			t.Errorf("%s %s: %+v", c.tool, c.arguments, got)
		}
	}
}

func TestHoldsKey(t *testing.T) {
	for header, want := range map[string]bool{
		"OPENSSH PRIVATE KEY": true, "PGP PRIVATE KEY BLOCK": true, "PUBLIC KEY": false, "CERTIFICATE": false,
	} {
		if HoldsKey("-----BEGIN "+header+"-----") != want {
			t.Errorf("%s: holds a key is %v", header, !want)
		}
	}
}
