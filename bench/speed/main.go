// Command speed measures the real program against its speed targets. Each figure
// stands beside a baseline from the same run, since a machine's pace varies.
//
//	go run ./bench/speed [-only NAME,...] [-headroom PROGRAM] DIR
//
// DIR holds recorded sessions. With -only, just the measurements whose name has a NAME in it run.
// -help lists them.
//
// With -headroom, the proxy is also compared with Headroom's, which must find no network:
//
//	python3 -m venv /tmp/peer && /tmp/peer/bin/pip install 'headroom-ai[proxy]==0.42.0'
//	unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' sh \
//		go run ./bench/speed -only proxy -headroom /tmp/peer/bin/headroom DIR
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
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
	{"character", oneCharacter},
	{"call", oneCall},
	{"hook", startUp},
	{"uncached", uncached},
	{"history", longHistory},
	{"start", coldStart},
	{"sessions", manySessions},
	{"size", largeResults},
	{"memory", memory},
	{"disk", disk},
	{"proxy time", proxyTime},
	{"proxy load", proxyMemory},
}

func names() (all []string) {
	for _, m := range measurements {
		all = append(all, m.name)
	}
	return all
}

func main() {
	log.SetFlags(0)
	headroom := flag.String("headroom", "", "the `PROGRAM` of Headroom "+headroomVersion+", to compare the proxy with")
	only := flag.String("only", "", "run only these `NAMES`, with commas between: "+strings.Join(names(), ", "))
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: go run ./bench/speed [-only NAME,...] [-headroom PROGRAM] DIR")
	}
	if err := run(flag.Arg(0), *headroom, strings.Split(*only, ",")); err != nil {
		log.Fatal(err)
	}
}

func run(corpus, headroom string, only []string) (err error) {
	defer catch(&err)
	l := &lab{work: must(os.MkdirTemp("", "ibid-speed")), corpusDir: corpus, headroom: headroom}
	defer os.RemoveAll(l.work)
	l.binary = l.build("cmd/ibid")
	l.readCorpus()

	out := table.NewWriter()
	out.AppendHeader(table.Row{"What", "Figure", "Baseline", "Outcome", "Target", "Holds"})
	for _, m := range measurements {
		if !slices.ContainsFunc(only, func(part string) bool { return strings.Contains(m.name, part) }) {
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

// catch, when deferred, turns a failed check into an error.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
