package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/setup"
)

// runVariable tells a run inside another where the outer one's proxy is.
const runVariable = "IBID_RUN_PROXY"

// AnyProgram describes a program that is no known host.
var AnyProgram = setup.Description{Name: "proxy", Relay: &setup.Relay{Prepare: prepareAnyProgram}}

// HostOf returns the host that a command starts, or AnyProgram.
func HostOf(program string, hosts []setup.Description) setup.Description {
	for _, host := range hosts {
		if host.Relay != nil && host.Relay.Program == filepath.Base(program) {
			return host
		}
	}
	return AnyProgram
}

// Run runs a command behind a proxy of its own, and returns its exit status as a shell would.
func Run(
	ctx context.Context, c *client.Client, env setup.Env, relay *setup.Relay, command []string,
) (status int, err error) {
	// From here on a signal must not end this process before it has cleaned up.
	signals, stopCatching := catchSignals()
	defer stopCatching()
	listener, baseURL, err := Listen("127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	folder, err := os.MkdirTemp("", "ibid-run-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(folder)

	run := &setup.Run{
		Env: env, Args: slices.Clone(command[1:]), Folder: folder,
		ProxyURL: baseURL, OuterProxyURL: os.Getenv(runVariable),
	}
	defer func() { err = errors.Join(err, run.End()) }()
	if err := relay.Prepare(run); err != nil {
		return 0, err
	}
	run.Setenv(runVariable, cmp.Or(run.OuterProxyURL, baseURL))
	exemptLoopback(run)

	// The screen is the host's.
	logger := log.New(logFile(env.Home.Log()), "proxy: ", log.LstdFlags|log.Lmsgprefix)
	proxy, err := New(c, run.Routes, Network(), logger)
	if err != nil {
		return 0, err
	}
	defer proxy.serveInBackground(ctx, listener)()

	child := exec.Command(command[0], run.Args...)
	child.Env = append(os.Environ(), run.Variables...)
	child.Stdin = os.Stdin
	child.Stdout = os.Stdout
	child.Stderr = os.Stderr
	return runToEnd(child, signals)
}

// serveInBackground returns a function that ends the proxy and waits for it.
func (p *Proxy) serveInBackground(ctx context.Context, listener net.Listener) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := p.Serve(ctx, listener); err != nil {
			p.log.Print(err)
		}
	})
	return func() {
		cancel()
		serving.Wait()
	}
}

// exemptLoopback keeps a program that uses the network's proxy from asking that one for ours.
func exemptLoopback(run *setup.Run) {
	usesProxy := slices.ContainsFunc([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}, func(name string) bool {
		return os.Getenv(name) != "" || os.Getenv(strings.ToLower(name)) != ""
	})
	if !usesProxy {
		return
	}
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		exempt := cmp.Or(os.Getenv(name), os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))
		if exempt != "*" {
			run.Setenv(name, strings.TrimPrefix(exempt+",127.0.0.1", ","))
		}
	}
}

// logFile is the path of a log. It is opened for each line, since lines are rare and the service may replace it.
type logFile string

func (path logFile) Write(line []byte) (int, error) {
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, fmt.Errorf("open the log: %w", err)
	}
	defer file.Close()
	return file.Write(line)
}
