package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/replay"
	"github.com/ibid/ibid/internal/replay/event"
)

const resultBytes = 4 << 10

// lab is what the measurements share.
type lab struct {
	work, binary, corpusDir string
	// headroom is the peer's program, if there is one.
	headroom string
	// sessions holds each file's events, the largest first.
	sessions [][]event.Event
	results  []string
	// text is all the results in a row.
	text string
}

// build compiles the program in this folder of the module, and returns its path.
func (l *lab) build(folder string) string {
	program := filepath.Join(l.work, filepath.Base(folder))
	compiler := exec.Command("go", "build", "-o", program, "github.com/ibid/ibid/"+folder)
	compiler.Stderr = os.Stderr
	check(compiler.Run())
	return program
}

func (l *lab) readCorpus() {
	size := func(events []event.Event) (bytes int) {
		for _, e := range events {
			bytes += len(e.Text)
		}
		return bytes
	}
	for _, path := range must(recording.Find([]string{l.corpusDir})) {
		file, err := recording.Open(path, nil)
		if err != nil {
			continue
		}
		var events []event.Event
		for e, err := range file.Events() {
			check(err)
			if e.Kind == event.Result {
				l.results = append(l.results, e.Text)
			}
			events = append(events, e)
		}
		l.sessions = append(l.sessions, events)
		file.Close()
	}
	slices.SortStableFunc(l.sessions, func(a, b []event.Event) int { return cmp.Compare(size(b), size(a)) })
	l.text = strings.Join(l.results, "\n")
	if len(l.text) < 12<<20 {
		check(errors.New("the sessions must hold at least 12 MB of tool results"))
	}
}

// result is the ith 4 KB of the corpus, so it repeats as much as real output does.
func (l *lab) result(i int) client.ToolResult {
	start := i * resultBytes % (len(l.text) - resultBytes)
	return client.ToolResult{
		Tool: "read", CallID: fmt.Sprint("c", i), Arguments: fmt.Appendf(nil, `{"path":"f%d"}`, i),
		Text: strings.ToValidUTF8(l.text[start:start+resultBytes], ""),
	}
}

// service is the real program with a home of its own. It starts on the first call.
type service struct {
	*client.Client
	lab  *lab
	home home.Dir
}

func (l *lab) newService(manualConfirm bool) service {
	dir := must(os.MkdirTemp(l.work, ""))
	options := client.Options{
		Home: dir, Binary: l.binary, Timeout: time.Minute, ManualConfirm: manualConfirm,
		Remote: client.Remote{Address: client.Local},
	}
	return service{must(client.New(options)), l, home.Dir(dir)}
}

func (s service) command(args ...string) *exec.Cmd {
	command := exec.Command(s.lab.binary, args...)
	command.Env = []string{home.Variable + "=" + string(s.home), "HOME=" + string(s.home)}
	return command
}

func (s service) stop() {
	s.Close()
	check(s.command("stop").Run())
}

func (s service) send(session string, result client.ToolResult) {
	check(s.Context(session, "").TransformToolResult(context.Background(), result).Err)
}

// play needs manual confirmation.
func (s service) play(player *replay.Player, session string, e event.Event) {
	e.Session = session + e.Session
	check(player.Play(context.Background(), e, func(reply client.Reply) error { return reply.Err }))
}

// metric reads one of the service's own figures.
func (s service) metric(name string) float64 {
	dial := func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", must(s.home.HTTPSocket()))
	}
	web := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: dial}}
	response := must(web.Get("http://ibid/metrics"))
	defer response.Body.Close()
	return number(`(?m)^`+name+` (\S+)$`, must(io.ReadAll(response.Body)))
}

func number(pattern string, text []byte) float64 {
	match := regexp.MustCompile(pattern).FindSubmatch(text)
	if match == nil {
		check(fmt.Errorf("nothing matches %s", pattern))
	}
	return must(strconv.ParseFloat(string(match[1]), 64))
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// medians runs the jobs in turn, so that a slow spell falls on all alike.
func medians(rounds int, jobs ...func(round int)) []time.Duration {
	times := make([][]time.Duration, len(jobs))
	for round := range rounds {
		for i, job := range jobs {
			times[i] = append(times[i], timed(func() { job(round) }))
		}
	}
	middle := make([]time.Duration, len(jobs))
	for i := range jobs {
		middle[i] = median(times[i])
	}
	return middle
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func span(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}

// atMost compares a time with its baseline.
func atMost(what string, figure, baseline time.Duration, baselineIs string, limit float64) row {
	ratio := float64(figure) / float64(baseline)
	return row{
		what: what, figure: span(figure), baseline: span(baseline) + ", " + baselineIs,
		outcome: fmt.Sprintf("%.2fx", ratio), target: fmt.Sprintf("≤ %.3gx", limit), holds: ratio <= limit,
	}
}
