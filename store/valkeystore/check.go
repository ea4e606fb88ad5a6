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
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	format = 1
	// leastVersion has script flags, which keep a full server from running half a script.
	leastVersion = 7
	// replicaTime is how long a check waits for a replica.
	replicaTime = 2 * time.Second
)

// checkServers returns how many replicas a write must reach.
func (s *Store) checkServers(ctx context.Context, replicas int) (int, error) {
	var mu sync.Mutex
	fewest, most := math.MaxInt, 0
	err := s.servers.eachPrimary(ctx, func(ctx context.Context, node *redis.Client) error {
		info, err := readInfo(ctx, node)
		if err != nil {
			return err
		}
		if err := checkRole(info); err != nil {
			return err
		}
		connected, _ := strconv.Atoi(info["connected_slaves"])
		mu.Lock()
		fewest, most = min(fewest, connected), max(most, connected)
		mu.Unlock()
		return checkNode(ctx, node, info)
	})
	if err == nil {
		err = s.eachLiveReplica(ctx, checkNode)
	}
	_, isCluster := s.servers.(cluster)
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

// eachLiveReplica checks the nodes that may become primaries. One that is down or
// silent stops nothing.
func (s *Store) eachLiveReplica(ctx context.Context, check nodeCheck) error {
	return s.servers.eachReplica(ctx, func(ctx context.Context, node *redis.Client) error {
		brief, cancel := context.WithTimeout(ctx, replicaTime)
		defer cancel()
		if info, err := readInfo(brief, node); err == nil {
			return check(ctx, node, info)
		}
		return nil
	})
}

type nodeCheck func(ctx context.Context, node *redis.Client, info map[string]string) error

func checkNode(ctx context.Context, node *redis.Client, info map[string]string) error {
	major, _, _ := strings.Cut(info["redis_version"], ".")
	if n, err := strconv.Atoi(major); err == nil && n < leastVersion {
		return fmt.Errorf("it is version %s: Valkey, or Redis %d or later, is needed", info["redis_version"], leastVersion)
	}
	if err := checkEviction(info); err != nil {
		return err
	}
	// A hosted server may not offer CONFIG.
	config, err := node.ConfigGet(ctx, "appendfsync").Result()
	if info["aof_enabled"] == "0" || err == nil && config["appendfsync"] != "always" {
		slog.Warn("a restart of this server may lose acknowledged writes: set appendonly yes and appendfsync always",
			"server", node.Options().Addr)
	}
	return nil
}

func (s *Store) claimFormat(ctx context.Context) error {
	var found *redis.StringCmd
	err := s.pipelined(ctx, func(pipe redis.Pipeliner) { found = pipe.Get(ctx, s.formatKey()) })
	if err == nil {
		return checkFormat(found.Val())
	}
	if !errors.Is(err, redis.Nil) {
		return err
	}
	reply, err := s.runOne(ctx, unacknowledged, call{formatScript, []string{s.formatKey()}, []any{format}})
	if err != nil {
		return err
	}
	return checkFormat(reply[0])
}

func checkFormat(found string) error {
	if found != strconv.Itoa(format) {
		return fmt.Errorf("it has format %.20q, and this ibid knows only %d: upgrade ibid", found, format)
	}
	return nil
}

// Ping checks that every primary answers as one and evicts nothing, and that no newer
// ibid has changed the format. A primary without its replicas passes, since its markers
// still expand. Once Ping has found one that may evict, commits with text fail with
// store.ErrFull until a Ping finds none.
func (s *Store) Ping(ctx context.Context) error {
	if err := s.usable(ctx); err != nil {
		return err
	}
	if err := s.servers.eachPrimary(ctx, s.probe); err != nil {
		return err
	}
	s.eviction.clear()
	// A cluster that is down answers INFO, but not this.
	if err := s.claimFormat(ctx); err != nil {
		return err
	}
	s.warnOfEvictingReplicas(ctx)
	return nil
}

func (s *Store) probe(ctx context.Context, node *redis.Client) error {
	info, err := readInfo(ctx, node)
	if err != nil {
		return err
	}
	if err := checkRole(info); err != nil {
		return err
	}
	if err := checkEviction(info); err != nil {
		s.eviction.raise(node.Options().Addr, err)
		return err
	}
	return nil
}
