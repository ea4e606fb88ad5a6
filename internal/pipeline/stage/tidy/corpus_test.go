package tidy_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/replay/audit"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/testing/corpus"
)

// These judge what is a file's text without the classifier that tidy uses.
var (
	readingTool = regexp.MustCompile(`(?i)read|view|open|memory_get`)
	// printingCommand is a program that shows a file, at the start of a pipeline.
	printingCommand = regexp.MustCompile(`(?m)(^|&&|;|\|\|)\s*(cat|sed|head|tail|awk|ssh|curl|jq|git (show|diff|blame))\s`)
	notBareFile     = regexp.MustCompile(`cat -n|git show \S+ \| nl|git diff --name-only`)
	// numberedLine is a line of a file behind a gutter, which may have a path.
	numberedLine = regexp.MustCompile(`^(?: *|[^\s:]+:|[^\s:]+?\.[a-z]+-)(\d+[\t→:-].*)$`)
)

func TestCorpusFilesStay(t *testing.T) {
	var checked struct{ files, lines, changed int }
	for path, e := range corpus.Results(t) {
		got := apply(toolResult{Tool: e.Tool, Arguments: e.Args, Text: e.Text, Failed: e.IsError})
		if err := audit.Tidied(e.Text, got, e.IsError); err != nil {
			t.Errorf("%s: %s %.200s: %v", path, e.Tool, e.Args, err)
		}
		if showsFile(e) {
			if checked.files++; got != e.Text && !sameEnvelope(e, got) {
				t.Errorf("%s: changed the file of %s %.200s", path, e.Tool, e.Args)
			}
		}
		if got != e.Text {
			checked.changed++
			checked.lines += checkNumberedLines(t, printed(e.Text), printed(got))
		}
	}
	if t.Logf("%+v", checked); checked.files == 0 || checked.lines == 0 {
		t.Error("nothing was checked")
	}
}

func showsFile(e event.Event) bool {
	var arguments struct{ Command, Cmd string }
	_ = json.Unmarshal(e.Args, &arguments) // other shapes have no command
	command := arguments.Command + arguments.Cmd
	// Numbered output is checked line by line, and a list of names is no file.
	command = notBareFile.ReplaceAllString(command, "ls ")
	return readingTool.MatchString(e.Tool) || command == "view" || printingCommand.MatchString(command)
}

// sameEnvelope reports whether a host's JSON around a command's output still says the same.
func sameEnvelope(e event.Event, got string) bool {
	var before, after map[string]any
	return json.Unmarshal([]byte(e.Text), &before) == nil && json.Unmarshal([]byte(got), &after) == nil &&
		before["output"] != nil && reflect.DeepEqual(before, after)
}

func printed(text string) string {
	var envelope struct{ Output string }
	if json.Unmarshal([]byte(text), &envelope) == nil {
		return envelope.Output
	}
	return text
}

// checkNumberedLines wants each line that quotes a file to end as it did, from its number on.
func checkNumberedLines(t *testing.T, before, after string) (checked int) {
	rest := after + "\n"
	for line := range strings.SplitSeq(before, "\n") {
		if match := numberedLine.FindStringSubmatch(line); match != nil {
			checked++
			if _, later, found := strings.Cut(rest, match[1]+"\n"); found {
				rest = later
			} else {
				t.Errorf("altered %.200q", line)
			}
		}
	}
	return checked
}
