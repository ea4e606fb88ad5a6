package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	headroomVersion = "0.42.0"
	// headroomPort is free, since the network namespace is this run's own.
	headroomPort      = "8787"
	headroomStartTime = 3 * time.Minute
)

// startHeadroom runs the peer with its defaults, but offline and with no limit on the rate of requests.
func (l *lab) startHeadroom(upstream string) relay {
	checkOnlyLoopback()
	dir := must(os.MkdirTemp(l.work, ""))
	environment := []string{"HOME=" + dir, "HEADROOM_OFFLINE=1", "HEADROOM_TELEMETRY=off", "DO_NOT_TRACK=1"}
	version := exec.Command(l.headroom, "--version")
	version.Env = environment
	if said := string(must(version.Output())); !strings.Contains(said, headroomVersion) {
		check(fmt.Errorf("want Headroom %s, got %q", headroomVersion, said))
	}

	log := must(os.Create(filepath.Join(dir, "log")))
	defer log.Close()
	process := exec.Command(l.headroom, "proxy", "--port", headroomPort, "--anthropic-api-url", upstream,
		"--no-rate-limit", "--no-telemetry", "--no-subscription-tracking")
	process.Env = environment
	process.Dir = dir
	process.Stdout = log
	process.Stderr = log
	check(process.Start())
	peer := relay{process, "http://127.0.0.1:" + headroomPort}
	for began := time.Now(); !answers(peer.url + "/livez"); time.Sleep(100 * time.Millisecond) {
		if time.Since(began) > headroomStartTime {
			peer.stop()
			check(fmt.Errorf("the peer did not start:\n%s", must(os.ReadFile(log.Name()))))
		}
	}
	return peer
}

func answers(url string) bool {
	reply, err := http.Get(url)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	return reply.StatusCode == http.StatusOK
}

func checkOnlyLoopback() {
	for _, found := range must(net.Interfaces()) {
		if found.Flags&net.FlagUp != 0 && found.Flags&net.FlagLoopback == 0 {
			check(errors.New("run the peer in a network namespace with only loopback: see go doc ./bench/speed"))
		}
	}
}
