package valkeystore

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ibid/ibid/store"
)

//go:embed lua
var sources embed.FS

// A script is read and hashed on first use, since most processes open no such store.
type script func() (source, sha string)

// newScript declares flags, so that the server refuses a script before its first
// write and never after it. Every script returns a list of strings, and may be
// sent twice.
func newScript(name, flags string) script {
	return sync.OnceValues(func() (string, string) {
		body, err := sources.ReadFile("lua/" + name + ".lua")
		session, sessionErr := sources.ReadFile("lua/session.lua")
		if err := errors.Join(err, sessionErr); err != nil {
			panic(err) // they are compiled in
		}
		source := "#!lua flags=" + flags + "\n" + string(session) + string(body)
		return source, redis.NewScript(source).Hash()
	})
}

// A full server refuses only new text. It must still record losses and remove things.
var (
	commitTextScript = newScript("commit", "")
	commitScript     = newScript("commit", "allow-oom")
	loadScript       = newScript("load", "allow-oom")
	readScript       = newScript("read", "no-writes")
	touchScript      = newScript("touch", "allow-oom")
	resetScript      = newScript("reset", "allow-oom")
	forgetScript     = newScript("forget", "allow-oom")
	takeScript       = newScript("take", "allow-oom")
	sweepScript      = newScript("sweep", "allow-oom")
	claimScript      = newScript("claim", "allow-oom")
	releaseScript    = newScript("release", "allow-oom")
	listScript       = newScript("list", "allow-oom")
	formatScript     = newScript("format", "allow-oom")
)

// A call's keys are all in one slot.
type call struct {
	script script
	keys   []string
	args   []any
}

// durability says whether a call waits for replicas.
type durability bool

const (
	acknowledged   durability = true
	unacknowledged durability = false
)

// errUnacknowledged comes with the replies, since the primary did run the calls.
var errUnacknowledged = errors.New("too few replicas acknowledged the write")

// pauses between attempts are short: an agent is waiting, and can do without us.
var pauses = []time.Duration{0, 20 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond}

func (s *Store) retry(ctx context.Context, attempt func() error) error {
	for i := 0; ; i++ {
		if err := s.usable(ctx); err != nil {
			return err
		}
		err := attempt()
		if err == nil {
			return nil
		}
		transient := isTransient(err)
		// A primary that was never told of its failover only seems to lack replicas.
		if transient || errors.Is(err, errUnacknowledged) || refusedWith(err, "NOREPLICAS") {
			s.servers.relocate(ctx, err)
		}
		if !transient || i == len(pauses) {
			return errors.Join(ctx.Err(), err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pauses[i]):
		}
	}
}

// isTransient reports an error that a new connection or a new map of the cluster may cure.
func isTransient(err error) bool {
	return isBrokenConnection(err) || errors.Is(err, redis.ErrClosed) || errors.Is(err, errReplica) ||
		refusedWith(err, "MOVED", "ASK", "TRYAGAIN", "CLUSTERDOWN", "LOADING", "READONLY", "MASTERDOWN", "UNBLOCKED")
}

func isBrokenConnection(err error) bool {
	var network net.Error
	return errors.As(err, &network) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func refusedWith(err error, codes ...string) bool {
	var refusal redis.Error
	if !errors.As(err, &refusal) {
		return false
	}
	code, _, _ := strings.Cut(refusal.Error(), " ")
	return slices.Contains(codes, code)
}

func (s *Store) runOne(ctx context.Context, d durability, c call) ([]string, error) {
	replies, err := s.run(ctx, d, c)
	return replies[0], err
}

// run sends calls to their primaries, in one round trip to each. After an error, a
// call that is not known to have run has a nil reply.
func (s *Store) run(ctx context.Context, d durability, calls ...call) ([][]string, error) {
	replies := make([][]string, len(calls))
	err := s.retry(ctx, func() error {
		byNode := map[*redis.Client][]int{}
		for i, c := range calls {
			node, err := s.servers.primaryOf(ctx, c.keys[0])
			if err != nil {
				return err
			}
			byNode[node] = append(byNode[node], i)
		}
		for node, indexes := range byNode {
			err := s.runOn(ctx, node, d, calls, indexes, replies, false)
			if refusedWith(err, "NOSCRIPT") {
				err = s.runOn(ctx, node, d, calls, indexes, replies, true)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if refusedWith(err, "OOM") {
		err = fmt.Errorf("%w: %w", store.ErrFull, err)
	}
	return replies, err
}

// runOn uses the node's own pipeline, because WAIT covers only its connection's
// writes: the cluster's would follow a redirection and leave the WAIT behind.
func (s *Store) runOn(
	ctx context.Context, node *redis.Client, d durability,
	calls []call, indexes []int, replies [][]string, withSource bool,
) error {
	pipe := node.Pipeline()
	sent := make([]*redis.Cmd, len(indexes))
	for at, i := range indexes {
		c := calls[i]
		source, sha := c.script()
		if withSource {
			sent[at] = pipe.Eval(ctx, source, c.keys, c.args...)
		} else {
			sent[at] = pipe.EvalSha(ctx, sha, c.keys, c.args...)
		}
	}
	var wait *redis.Cmd
	if d == acknowledged && s.replicas > 0 {
		wait = pipe.Do(ctx, "WAIT", s.replicas, s.wait.Milliseconds())
	}
	var err error
	if d == acknowledged {
		_, err = pipe.Exec(ctx) // these all write, which a replica refuses
	} else {
		err = s.servers.execOnPrimary(ctx, pipe)
	}
	for at, i := range indexes {
		if reply, replyErr := sent[at].StringSlice(); replyErr == nil {
			replies[i] = reply
		} else if err == nil {
			err = replyErr
		}
	}
	if err != nil || wait == nil {
		return err
	}
	if got, _ := wait.Int(); got < s.replicas {
		return fmt.Errorf("%w on %s: %d of %d", errUnacknowledged, node.Options().Addr, got, s.replicas)
	}
	return nil
}

// pipelined sends plain commands to their primaries at once. An answer of nil is an error.
func (s *Store) pipelined(ctx context.Context, queue func(redis.Pipeliner)) error {
	return s.retry(ctx, func() error {
		pipe := s.servers.pipeline()
		queue(pipe)
		return s.servers.execOnPrimary(ctx, pipe)
	})
}
