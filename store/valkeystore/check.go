package valkeystore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
)

const (
	format = 1
	// leastVersion has script flags, which keep a full server from running half a script.
	leastVersion = 7
)

func readInfo(ctx context.Context, node *redis.Client) (map[string]string, error) {
	text, err := node.Info(ctx).Result()
	info := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			info[name] = value
		}
	}
	return info, err
}

func (s *Store) eachPrimary(ctx context.Context, visit func(context.Context, *redis.Client) error) error {
	named := func(ctx context.Context, node *redis.Client) error {
		if err := visit(ctx, node); err != nil {
			return fmt.Errorf("%s: %w", node.Options().Addr, err)
		}
		return nil
	}
	if cluster, ok := s.client.(*redis.ClusterClient); ok {
		return cluster.ForEachMaster(ctx, named)
	}
	return named(ctx, s.client.(*redis.Client))
}

// checkServers returns how many replicas a write must reach.
func (s *Store) checkServers(ctx context.Context, replicas int) (int, error) {
	var mu sync.Mutex
	fewest, most := math.MaxInt, 0
	err := s.eachPrimary(ctx, func(ctx context.Context, node *redis.Client) error {
		info, err := readInfo(ctx, node)
		if err != nil {
			return err
		}
		if info["role"] != "master" {
			return errors.New("it is a replica: name its primary")
		}
		connected, _ := strconv.Atoi(info["connected_slaves"])
		mu.Lock()
		fewest, most = min(fewest, connected), max(most, connected)
		mu.Unlock()
		return checkNode(ctx, node, info)
	})
	cluster, isCluster := s.client.(*redis.ClusterClient)
	if err == nil && isCluster {
		// Any replica may become a primary. One that is down stops nothing.
		err = cluster.ForEachSlave(ctx, func(ctx context.Context, node *redis.Client) error {
			if info, err := readInfo(ctx, node); err == nil {
				if err := checkNode(ctx, node, info); err != nil {
					return fmt.Errorf("%s: %w", node.Options().Addr, err)
				}
			}
			return nil
		})
	}
	switch {
	case err != nil:
		return 0, err
	case replicas != asFound:
	case isCluster && most == 0:
		return 0, errors.New("the cluster has no replicas: add them, or say ?replicas=0 in the URL")
	case isCluster:
		replicas = max(fewest, 1)
	default:
		replicas = fewest
	}
	if most > replicas {
		slog.Warn("a failover may promote a replica that writes do not wait for", "replicas", most, "waited_for", replicas)
	}
	if fewest < replicas {
		slog.Warn("a primary has too few replicas, so its sessions pass through", "replicas", fewest, "waited_for", replicas)
	}
	return replicas, nil
}

func checkNode(ctx context.Context, node *redis.Client, info map[string]string) error {
	major, _, _ := strings.Cut(info["redis_version"], ".")
	if n, err := strconv.Atoi(major); err == nil && n < leastVersion {
		return fmt.Errorf("it is version %s: Valkey, or Redis %d or later, is needed", info["redis_version"], leastVersion)
	}
	// The other policies evict only keys that expire, and none of ours does.
	if policy := info["maxmemory_policy"]; strings.HasPrefix(policy, "allkeys") {
		return fmt.Errorf("maxmemory-policy %s may evict the text of markers: set it to noeviction", policy)
	}
	// A hosted server may not offer CONFIG.
	config, err := node.ConfigGet(ctx, "appendfsync").Result()
	if info["aof_enabled"] == "0" || err == nil && config["appendfsync"] != "always" {
		slog.Warn("a restart of this server may lose acknowledged writes: set appendonly yes and appendfsync always", "server", node.Options().Addr)
	}
	return nil
}

func (s *Store) claimFormat(ctx context.Context) error {
	found, err := s.client.Get(ctx, s.formatKey()).Result()
	if errors.Is(err, redis.Nil) {
		var reply []string
		if reply, err = s.runOne(ctx, unacknowledged, call{formatScript, []string{s.formatKey()}, []any{format}}); err == nil {
			found = reply[0]
		}
	}
	if err != nil {
		return err
	}
	return checkFormat(found)
}

func checkFormat(found string) error {
	if found != strconv.Itoa(format) {
		return fmt.Errorf("it has format %.20q, and this ibid knows only %d: upgrade ibid", found, format)
	}
	return nil
}

// Ping checks that every primary answers as one, and that no newer ibid has changed
// the format. A primary without its replicas passes, since its markers still expand.
func (s *Store) Ping(ctx context.Context) error {
	err := s.eachPrimary(ctx, func(ctx context.Context, node *redis.Client) error {
		info, err := node.Info(ctx, "replication").Result()
		if err == nil && !strings.Contains(info, "role:master") {
			return errors.New("it is no longer a primary")
		}
		return err
	})
	if err != nil {
		return err
	}
	// A cluster that is down answers INFO, but not this.
	return s.claimFormat(ctx)
}
