package mcpserver_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/testing/testbinary"
)

func connect(t *testing.T, home string, env ...string) *mcp.ClientSession {
	command := exec.Command(testbinary.Path(t), "mcp", "--home", home)
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "IBID_TIMEOUT_MS=60000"}, env...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: command}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func expand(t *testing.T, session *mcp.ClientSession, arguments string) (text string, failed bool) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "ibid_expand", Arguments: raw(arguments)})
	if err != nil {
		t.Fatal(err)
	}
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

type raw string

func (r raw) MarshalJSON() ([]byte, error) { return []byte(r), nil }

func TestExpand(t *testing.T) {
	home := testbinary.Home(t)
	c, err := client.New(client.Options{Home: home, Binary: testbinary.Path(t), Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	var lines []string
	for i := range 30 {
		lines = append(lines, fmt.Sprintf("this is line %d of a text that is long enough to fold", i+1))
	}
	fold := func(tool string) string {
		reader, result := c.Context(tool, ""), client.ToolResult{Tool: tool, Text: strings.Join(lines, "\n")}
		reader.TransformToolResult(t.Context(), result)
		return reader.TransformToolResult(t.Context(), result).References[0].ID
	}
	id, outside := fold("shell"), fold("web_fetch")

	session := connect(t, home)
	for arguments, want := range map[string]string{
		`{"id":"` + id + `"}`:                                    strings.Join(lines, "\n"),
		`{"id":` + id + `,"from_line":"2","to_line":3}`:          lines[1] + "\n" + lines[2],
		`{"id":"` + id + `","pattern":"line 7 ","to_line":null}`: "7:" + lines[6],
		`{"id":"` + id + `","pattern":"absent"}`:                 "No line matches.",
	} {
		if got, failed := expand(t, session, arguments); failed || got != want {
			t.Errorf("%s: %q", arguments, got)
		}
	}
	if got, _ := expand(t, session, `{"id":"`+outside+`"}`); !strings.HasPrefix(got, "<<<EXTERNAL_UNTRUSTED_CONTENT") {
		t.Errorf("not fenced: %.100s", got)
	}
	for arguments, want := range map[string]string{
		`{"id":"123456789012"}`: "repeat the tool call", `{}`: "unknown id", `{"id":[]}`: "must be an object",
		`{"id":"` + id + `","pattern":"("}`: "regular expression",
	} {
		if got, failed := expand(t, session, arguments); !failed || !strings.Contains(got, want) {
			t.Errorf("%s: %q", arguments, got)
		}
	}
}

func TestWithoutTheService(t *testing.T) {
	session := connect(t, testbinary.Home(t), "IBID_BIN=/absent")
	if got, failed := expand(t, session, `{"id":"123456789012"}`); !failed || !strings.Contains(got, "repeat the tool call") {
		t.Error(got)
	}
}
