// Command speed measures the real program against its speed targets. Each figure
// stands beside a baseline from the same run, since a machine's pace varies.
//
//	go run ./bench/speed DIR [ROW...]
//
// DIR holds recorded sessions. A ROW keeps only the measurements whose name has it.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
)

// row is one figure and the target that it is held to.
type row struct {
	what, figure, baseline, outcome, target string
	holds                                   bool
}

var measurements = []struct {
	name string
	run  func(*lab) []row
}{
	{"counting", counting},
	{"call", oneCall},
	{"history", longHistory},
	{"start", coldStart},
	{"sessions", manySessions},
	{"size", largeResults},
	{"memory", memory},
	{"disk", disk},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: go run ./bench/speed DIR [ROW...]")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(corpus string, only []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	l := &lab{work: must(os.MkdirTemp("", "ibid-speed")), corpusDir: corpus}
	defer os.RemoveAll(l.work)
	l.binary = filepath.Join(l.work, "ibid")
	build := exec.Command("go", "build", "-o", l.binary, "github.com/ibid/ibid/cmd/ibid")
	build.Stderr = os.Stderr
	check(build.Run())
	l.readCorpus()

	out := table.NewWriter()
	out.AppendHeader(table.Row{"What", "Figure", "Baseline", "Outcome", "Target", "Holds"})
	for _, m := range measurements {
		if len(only) > 0 && !slices.ContainsFunc(only, func(part string) bool { return strings.Contains(m.name, part) }) {
			continue
		}
		log.Print("measuring ", m.name)
		for _, r := range m.run(l) {
			holds := "NO"
			if r.holds {
				holds = "yes"
			}
			out.AppendRow(table.Row{r.what, r.figure, r.baseline, r.outcome, r.target, holds})
		}
	}
	machine := fmt.Sprintf("%s/%s, %d cores, %s", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	_, err = fmt.Printf("%s\n\n%s\n", out.RenderMarkdown(), machine)
	return err
}

// check and must end the run, through the deferred calls that stop its services.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
