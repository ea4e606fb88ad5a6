package toolcall

import (
	"path"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/marker"
)

const patchHeader = "*** Begin Patch"

// Names are compared in lower case.
var (
	instructionFiles = []string{"skill.md", "agents.md", "claude.md", "claude.local.md", "gemini.md"}
	instructionTools = []string{
		"skill", "skills", "skill_view", "activate_skill",
		// These bring the user's own answer to a question.
		"askuserquestion", "ask_user", "request_user_input", "question", "clarify",
	}
	// The names of tools that bring text from outside begin with one of these.
	outsideTools = []string{"web", "browser", "mcp_", "http", "fetch", "google_web", "codesearch"}

	secretNames = []string{
		".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".vault-token",
		"auth.json", "auth-profiles.json", "kubeconfig",
	}
	secretPrefixes   = []string{".env", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	secretExtensions = []string{".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfvars"}
	secretPaths      = []string{
		".ssh/", ".gnupg/", ".aws/credentials", ".kube/config", ".docker/config.json", ".config/gh/hosts.yml",
	}
	// A file with one of these stems is secret if it holds data, not code.
	secretStems    = []string{"credential", "secret", "service-account", "service_account", "client_secret"}
	dataExtensions = []string{".json", ".yaml", ".yml", ".toml", ".ini", ".txt", ".xml", ".csv", ".properties"}
	// These look like files and are expressions in inline scripts.
	notFiles = []string{"process.env", "import.meta.env", "os.env"}
)

// Hosts name their arguments freely, so a path is known by how its key ends.
var (
	pathKeyEndings = []string{
		"path", "paths", "file", "files", "filename", "filenames", "file_name", "uri", "glob", "include",
	}
	scriptKeys = slices.Concat(commandKeys, wrapperKeys, []string{
		"commands", "commandline", "argv", "input", "patch", "patchtext",
	})
)

func (c *Call) noteTool(tool string) {
	tool = strings.ToLower(tool)
	c.Instructions = c.Instructions || slices.Contains(instructionTools, tool)
	c.Expansion = c.Expansion || strings.HasSuffix(tool, marker.ExpandTool)
	name := tool[strings.LastIndexByte(tool, ':')+1:]
	c.Untrusted = c.Untrusted || anyOf(outsideTools, name, strings.HasPrefix) || strings.HasPrefix(tool, "mcp:")
}

// noteValue looks for paths and commands at any depth. key is in lower case.
func (c *Call) noteValue(key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			c.noteValue(strings.ToLower(key), field)
		}
	case []any:
		for _, item := range value {
			c.noteValue(key, item)
		}
		if slices.Contains(scriptKeys, key) {
			c.noteCommand(joinWords(value))
		}
	case string:
		c.noteText(key, value)
	}
}

func (c *Call) noteText(key, text string) {
	switch {
	case anyOf(pathKeyEndings, key, strings.HasSuffix) || strings.HasPrefix(text, "file://"):
		c.notePath(text, true)
		for word := range strings.FieldsFuncSeq(text, endsShellWord) {
			c.notePath(word, true)
		}
	case slices.Contains(scriptKeys, key):
		if fields, ok := objectOf(text); ok {
			c.noteValue(key, fields)
		}
		c.noteCommand(text)
	}
}

func (c *Call) noteCommand(command string) {
	if strings.HasPrefix(command, patchHeader) {
		command = patchedFiles(command)
	}
	c.Expansion = c.Expansion || strings.Contains(command, "ibid expand") || strings.Contains(command, marker.ExpandTool)
	for word := range strings.FieldsFuncSeq(command, endsShellWord) {
		c.notePath(word, strings.ContainsAny(word, `/\`))
	}
}

func endsShellWord(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`;|&<>(){}[]=,:", r) }

func patchedFiles(patch string) string {
	var headers strings.Builder
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line, "*** ") {
			headers.WriteString(line)
		}
	}
	return headers.String()
}

// notePath checks one word. isPath says that it is surely a path, so that a name
// with no extension, such as "credentials", is a file's.
func (c *Call) notePath(word string, isPath bool) {
	if word == "" || !isPath && !strings.ContainsAny(word, "._") {
		return
	}
	file := strings.ToLower(strings.ReplaceAll(word, `\`, "/"))
	name := strings.Trim(path.Base(file), "*")
	c.Instructions = c.Instructions || slices.Contains(instructionFiles, name)
	if slices.Contains(notFiles, name) || strings.HasSuffix(name, ".pub") {
		return
	}
	extension := path.Ext(strings.TrimPrefix(name, "."))
	holdsData := slices.Contains(dataExtensions, extension) || extension == "" && isPath
	c.Secret = c.Secret || slices.Contains(secretNames, name) || slices.Contains(secretExtensions, path.Ext(name)) ||
		anyOf(secretPrefixes, name, strings.HasPrefix) || anyOf(secretPaths, file, strings.Contains) ||
		holdsData && anyOf(secretStems, name, strings.Contains)
}

func anyOf(parts []string, text string, has func(text, part string) bool) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return has(text, part) })
}

// HoldsKey reports whether text has a private key in it, wherever it was read from.
func HoldsKey(text string) bool {
	return strings.Contains(text, "PRIVATE KEY-----") || strings.Contains(text, "PRIVATE KEY BLOCK-----")
}
