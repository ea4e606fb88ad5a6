package valkeystore

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// mapTime is how long a node has to give the cluster's map before another is asked.
const mapTime = 2 * time.Second

// cluster finds primaries by the cluster's own map.
type cluster struct{ *redis.ClusterClient }

func newCluster(o redis.UniversalOptions) cluster {
	client := redis.NewClusterClient(o.Cluster())
	client.OnNewNode(func(node *redis.Client) { node.AddHook(mapBySlots{}) })
	return cluster{client}
}

func (c cluster) primaryOf(ctx context.Context, key string) (*redis.Client, error) {
	return c.MasterForKey(ctx, key)
}

func (c cluster) eachPrimary(ctx context.Context, visit visitor) error {
	return c.ForEachMaster(ctx, naming(visit))
}

func (c cluster) eachReplica(ctx context.Context, visit visitor) error {
	return c.ForEachSlave(ctx, naming(visit))
}

func (c cluster) pipeline() redis.Pipeliner { return c.Pipeline() }

// execOnPrimary needs no check, since a cluster's replicas redirect every command.
func (cluster) execOnPrimary(ctx context.Context, pipe redis.Pipeliner) error {
	_, err := pipe.Exec(ctx)
	return err
}

func (c cluster) relocate(ctx context.Context, _ error) { c.ReloadState(ctx) }

// mapBySlots makes the client library read the map with CLUSTER SLOTS, which it does
// when CLUSTER SHARDS is refused. SLOTS lists only the nodes that hold data. SHARDS
// also lists empty primaries, and on Redis 7.0 each dead one that has been replaced.
type mapBySlots struct{}

// errNoMap stands for the refusal, and is seen only if CLUSTER SLOTS fails too.
var errNoMap = errors.New("no node answered CLUSTER SLOTS")

func (mapBySlots) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		switch cmd.(type) {
		case *redis.ClusterShardsCmd:
			// The library reports this command's error, so a node that is down must give its own.
			return cmp.Or(briefly(ctx, next, redis.NewStatusCmd(ctx, "PING")), errNoMap)
		case *redis.ClusterSlotsCmd:
			return briefly(ctx, next, cmd)
		default:
			return next(ctx, cmd)
		}
	}
}

func briefly(ctx context.Context, send redis.ProcessHook, cmd redis.Cmder) error {
	ctx, cancel := context.WithTimeout(ctx, mapTime)
	defer cancel()
	return send(ctx, cmd)
}

func (mapBySlots) DialHook(next redis.DialHook) redis.DialHook { return next }

func (mapBySlots) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}
