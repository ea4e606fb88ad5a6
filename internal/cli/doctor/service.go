package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/status"
	"github.com/ibid/ibid/internal/local/version"
)

const (
	timeout = 15 * time.Second
	// Older misses have had their cause mended, or are no longer news.
	recentMisses = 24 * time.Hour
)

func examineService(ctx context.Context, env setup.Env, remote setup.Remote) Section {
	if remote.Address != "" {
		return Section{"shared service", examineRunning(ctx, env, remote)}
	}
	findings := examineConfig(config.Load(env.Home.Config()))
	// Starting the service may set a store aside, so look afterwards.
	return Section{"service", slices.Concat(findings, examineRunning(ctx, env, remote), examineFolder(env.Home))}
}

func examineFolder(dir home.Dir) (findings []setup.Finding) {
	for _, path := range dir.SetAside() {
		what := "a damaged store was set aside as " + path + ", and markers from before it no longer expand"
		findings = append(findings, setup.Warn(what, "check the disk, then delete that file; it holds tool output"))
	}
	if info, err := os.Stat(string(dir)); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		findings = append(findings, setup.Warn("other users can list "+string(dir), "chmod 700 on it"))
	}
	return findings
}

func connect(env setup.Env, remote setup.Remote) (*client.Client, error) {
	return client.New(client.Options{
		Home: string(env.Home), Binary: env.Binary, Timeout: timeout,
		Profile: string(config.Exact), Remote: remote.Client(),
	})
}

// forgetProbes takes the latest round trips' sessions off the service again.
func forgetProbes(ctx context.Context, env setup.Env, remote setup.Remote) {
	sessions := setup.TakeProbed()
	c, err := connect(env, remote)
	if err != nil {
		return
	}
	defer c.Close()
	for _, session := range sessions {
		// A round trip that failed may have left none, and has been reported.
		_, _ = c.Forget(ctx, session)
	}
}

func examineRunning(ctx context.Context, env setup.Env, remote setup.Remote) (findings []setup.Finding) {
	const checkRemote = "check IBID_ADDRESS, IBID_TOKEN and IBID_CA, and run ibid install with them set"
	c, err := connect(env, remote)
	if err != nil {
		return append(findings, setup.Finding{Level: setup.Problem, What: err.Error(), Fix: checkRemote})
	}
	defer c.Close()
	seeLog := "see " + env.Home.Log() + ", or run ibid serve to watch it start"
	subject := "a repeat was folded"
	if remote.Address != "" {
		seeLog, subject = checkRemote, remote.Address+" folded a repeat"
	}
	if _, err := c.Status(ctx); err != nil {
		return append(findings, setup.Finding{Level: setup.Problem, What: err.Error(), Fix: seeLog})
	}
	found, err := status.Read(ctx, c, env.Home)
	if remote.Address != "" {
		// This program's version does not bear on it.
		found.Version = ""
	}
	if err == nil && !found.Paused {
		if err = roundTrip(ctx, c); err == nil {
			findings = append(findings, setup.Finding{Level: setup.OK, What: subject + ", and its marker expanded"})
		}
	}
	if err != nil {
		findings = append(findings, setup.Finding{Level: setup.Problem, What: err.Error(), Fix: seeLog})
	}
	findings = append(findings, examineStatus(found)...)
	if err != nil {
		return findings
	}
	return append(findings, examineBills(ctx, c)...)
}

func examineConfig(c *config.Config) (findings []setup.Finding) {
	for _, problem := range c.Problems {
		findings = append(findings, setup.Fail(problem, "mend it; until then the other settings apply"))
	}
	if c.Profile == config.Observe {
		const what = "the profile is observe, so results are counted and not shortened"
		findings = append(findings, setup.Warn(what, "remove the profile from the config"))
	}
	return findings
}

func examineStatus(found status.Status) (findings []setup.Finding) {
	if found.Paused {
		findings = append(findings, setup.Warn("ibid is paused, so no round trip can fold", "ibid resume"))
	}
	if found.Version != "" && found.Version != version.String() {
		what := fmt.Sprintf("the running service is %s, and this program %s", found.Version, version.String())
		findings = append(findings, setup.Warn(what, "ibid stop"))
	}
	for _, count := range found.Missed {
		if time.Since(count.Last) < recentMisses {
			what := fmt.Sprintf("%s has missed the service %d times (%s), last at %s",
				count.Host, count.Calls, count.Cause, count.Last.Format(time.DateTime))
			const fix = "if it goes on, see the service's log, or raise IBID_TIMEOUT_MS for the host"
			findings = append(findings, setup.Warn(what, fix))
		}
	}
	return findings
}

func roundTrip(ctx context.Context, c *client.Client) error {
	probe := setup.NewProbe()
	reader := c.Context(probe.Session, client.MainContext)
	var reply client.Reply
	for range 2 {
		reply = reader.TransformToolResult(ctx, client.ToolResult{Tool: "probe", Text: probe.Text})
		if reply.Err != nil {
			return reply.Err
		}
	}
	if reply.PassReason == "store_full" {
		return errors.New("the store is full, so nothing is folded: " +
			"free some disk, raise store.max_megabytes, or run ibid forget")
	}
	if len(reply.References) == 0 {
		return errors.New("a repeat was not folded: " + reply.PassReason)
	}
	expansion, err := c.Expand(ctx, reply.References[0].ID, client.Selection{Uncharged: true})
	if err != nil {
		return err
	}
	return probe.Check(reply.Text, expansion.Text)
}
