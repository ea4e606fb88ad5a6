package fleettest

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// Node is one server: the program that IBID_TEST_SERVER names, or else Valkey.
type Node struct {
	*Process
	// Admin is a client of this node alone.
	Admin      *redis.Client
	Port, Addr string
	dir        string
	settings   []string
	// owner is the test that the node ends with, even if a subtest restarts it.
	owner testing.TB
}

// StartNode starts a server with the settings that docs/fleet-failover.md asks for, then these.
func StartNode(t testing.TB, settings ...string) *Node {
	t.Helper()
	n := &Node{Port: FreePort(t), dir: t.TempDir(), owner: t}
	n.Addr = "127.0.0.1:" + n.Port
	n.settings = append([]string{
		"--bind", "127.0.0.1", "--port", n.Port, "--dir", n.dir, "--save", "", "--repl-diskless-sync-delay", "0",
		"--maxmemory-policy", "noeviction", "--appendonly", "yes", "--appendfsync", "always",
	}, settings...)
	options := &redis.Options{Addr: n.Addr, ReadTimeout: Patience, Protocol: 2}
	if i := slices.Index(settings, "--requirepass"); i >= 0 {
		options.Password = settings[i+1]
	}
	n.Admin = redis.NewClient(options)
	t.Cleanup(func() { n.Admin.Close() })
	n.Restart(t)
	return n
}

// Restart starts a node that was killed, on its old files.
func (n *Node) Restart(t testing.TB) {
	t.Helper()
	command := exec.Command(cmp.Or(os.Getenv("IBID_TEST_SERVER"), "valkey-server"), n.settings...)
	command.Env = []string{}
	n.Process = Start(n.owner, command, filepath.Join(n.dir, "log"))
	n.Await(t, func() error {
		conn, err := net.Dial("tcp", n.Addr)
		if err != nil {
			return err
		}
		conn.Close()
		return n.Admin.Ping(t.Context()).Err()
	})
}

// URL names the node as a store.
func (n *Node) URL() string { return "redis://" + n.Addr }

// Info returns one field of INFO.
func (n *Node) Info(t testing.TB, field string) string {
	_, rest, _ := strings.Cut(n.Admin.Info(t.Context()).Val(), "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// AwaitInfo waits until a field of INFO has this value.
func (n *Node) AwaitInfo(t testing.TB, field, want string) {
	t.Helper()
	n.Await(t, func() error {
		if got := n.Info(t, field); got != want {
			return fmt.Errorf("%s has %s %q, not %q", n.Addr, field, got, want)
		}
		return nil
	})
}

// AwaitReplica waits until a replica acknowledges the node's writes.
func (n *Node) AwaitReplica(t testing.TB) {
	t.Helper()
	n.Await(t, func() error {
		pipe := n.Admin.Pipeline()
		wait := pipe.Do(t.Context(), "WAIT", 1, 100)
		if _, err := pipe.Exec(t.Context()); err != nil || wait.Val() != int64(1) {
			return errors.Join(err, fmt.Errorf("%s has no replica", n.Addr))
		}
		return nil
	})
}

// StartPair starts a primary and its replica, outside any cluster.
func StartPair(t testing.TB) (primary, replica *Node) {
	t.Helper()
	primary = StartNode(t)
	replica = StartNode(t, "--replicaof", "127.0.0.1", primary.Port)
	replica.AwaitInfo(t, "master_link_status", "up")
	primary.AwaitReplica(t)
	return primary, replica
}

// Cluster is three primaries, each with the replica of the same index.
type Cluster struct{ Primaries, Replicas []*Node }

// StartCluster returns once every node knows the whole cluster and every replica is in step.
func StartCluster(t testing.TB, settings ...string) *Cluster {
	t.Helper()
	const primaries, slots = 3, 16384
	ctx, firstBus := t.Context(), ""
	var nodes []*Node
	for i := range 2 * primaries {
		bus := FreePort(t)
		clustered := []string{
			"--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-require-full-coverage", "no",
			"--cluster-allow-replica-migration", "no", "--cluster-node-timeout", "5000", "--min-replicas-to-write", "1",
		}
		n := StartNode(t, append(clustered, settings...)...)
		nodes = append(nodes, n)
		Must(t, n.Admin.Do(ctx, "CLUSTER", "SET-CONFIG-EPOCH", i+1).Err())
		if i < primaries {
			Must(t, n.Admin.Do(ctx, "CLUSTER", "ADDSLOTSRANGE", i*slots/primaries, (i+1)*slots/primaries-1).Err())
		}
		if i == 0 {
			firstBus = bus
		} else {
			Must(t, n.Admin.Do(ctx, "CLUSTER", "MEET", "127.0.0.1", nodes[0].Port, firstBus).Err())
		}
	}
	c := &Cluster{nodes[:primaries], nodes[primaries:]}
	for i, replica := range c.Replicas {
		id, err := c.Primaries[i].Admin.ClusterMyID(ctx).Result()
		Must(t, err)
		replica.Await(t, func() error { return replica.Admin.ClusterReplicate(ctx, id).Err() })
	}
	for i, replica := range c.Replicas {
		replica.AwaitInfo(t, "master_link_status", "up")
		c.Primaries[i].AwaitReplica(t)
	}
	for _, n := range nodes {
		n.Await(t, func() error {
			known, state := n.Admin.ClusterNodes(ctx).Val(), n.Admin.ClusterInfo(ctx).Val()
			if strings.Count(known, "slave") != primaries || strings.Count(known, "master") != primaries ||
				!strings.Contains(state, "cluster_state:ok") || !strings.Contains(state, fmt.Sprint("cluster_slots_ok:", slots)) {
				return fmt.Errorf("%s sees only\n%s", n.Addr, known)
			}
			return nil
		})
	}
	return c
}

// URL names the cluster as a store by its first primaries. More options may follow a &.
func (c *Cluster) URL() string {
	return c.Primaries[0].URL() + "?addr=" + c.Primaries[1].Addr + "&addr=" + c.Primaries[2].Addr
}

// FailOver kills a primary for good, and returns once every other node knows its heir.
// It promotes the replica by hand, which saves waiting for the cluster's timeout.
func (c *Cluster) FailOver(t testing.TB, index int) {
	t.Helper()
	dead, heir := c.Primaries[index], c.Replicas[index]
	dead.Kill()
	Must(t, heir.Admin.Do(t.Context(), "CLUSTER", "FAILOVER", "TAKEOVER").Err())
	ownedByHeir := func(slots redis.ClusterSlot) bool { return slots.Nodes[0].Addr == heir.Addr }
	for _, n := range slices.Concat(c.Primaries, c.Replicas) {
		if n == dead {
			continue
		}
		n.Await(t, func() error {
			//nolint:staticcheck // the store reads this map, since Redis 7.0 lists dead primaries among its shards
			if !slices.ContainsFunc(n.Admin.ClusterSlots(t.Context()).Val(), ownedByHeir) {
				return fmt.Errorf("%s does not know of the failover", n.Addr)
			}
			return nil
		})
	}
}

// CutReplication leaves a replica running and eligible, but without its primary's
// later writes, until the function returned is called.
func CutReplication(t testing.TB, primary, replica *Node) (mend func()) {
	t.Helper()
	Must(t, replica.Admin.ConfigSet(t.Context(), "masterauth", "refused").Err())
	Must(t, primary.Admin.ClientKillByFilter(t.Context(), "TYPE", "replica").Err())
	return func() { Must(t, replica.Admin.ConfigSet(t.Context(), "masterauth", "").Err()) }
}
