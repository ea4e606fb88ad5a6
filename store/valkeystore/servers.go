package valkeystore

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"
)

// servers leads to whichever nodes are the store's primaries at the moment.
type servers interface {
	primaryOf(ctx context.Context, key string) (*redis.Client, error)
	// eachPrimary and eachReplica look the nodes up afresh, and visit them at once.
	eachPrimary(context.Context, visitor) error
	eachReplica(context.Context, visitor) error
	// pipeline sends each command to the primary of its key.
	pipeline() redis.Pipeliner
	// execOnPrimary fails if a replica answered, since what it has may be stale.
	execOnPrimary(context.Context, redis.Pipeliner) error
	// relocate looks for the primaries again after an error that a failover may explain.
	relocate(ctx context.Context, cause error)
	Close() error
}

type visitor func(context.Context, *redis.Client) error

// naming adds the node's address to an error.
func naming(visit visitor) visitor {
	return func(ctx context.Context, node *redis.Client) error {
		if err := visit(ctx, node); err != nil {
			return fmt.Errorf("%s: %w", node.Options().Addr, err)
		}
		return nil
	}
}

// connect asks the first address that answers whether it is part of a cluster.
func connect(ctx context.Context, o options) (servers, error) {
	address, info, err := firstToAnswer(ctx, o.client)
	switch {
	case err != nil:
		return nil, o.identity.explain(err)
	case info["cluster_enabled"] != "1" && len(o.client.Addrs) == 1:
		return newSingle(o.client, info["run_id"]), nil
	case info["cluster_enabled"] != "1":
		return nil, fmt.Errorf("%s is not part of a cluster, so give one address only", address)
	case o.client.DB != 0:
		return nil, errors.New("a cluster takes no database number: use ?prefix=NAME")
	default:
		return newCluster(o.client), nil
	}
}

// firstToAnswer asks all addresses at once, since a machine that has died is silent.
func firstToAnswer(ctx context.Context, o redis.UniversalOptions) (string, map[string]string, error) {
	type answer struct {
		address string
		info    map[string]string
		err     error
	}
	answers := make(chan answer, len(o.Addrs))
	for _, address := range o.Addrs {
		options := o.Simple()
		options.Addr = address
		options.DB = 0
		node := redis.NewClient(options)
		defer node.Close()
		go func() {
			info, err := readInfo(ctx, node)
			answers <- answer{address, info, err}
		}()
	}
	var failures []error
	for range o.Addrs {
		a := <-answers
		if a.err == nil {
			return a.address, a.info, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", a.address, a.err))
	}
	return "", nil, errors.Join(failures...)
}

func readInfo(ctx context.Context, node *redis.Client) (map[string]string, error) {
	text, err := node.Info(ctx).Result()
	return parseInfo(text), err
}

func parseInfo(text string) map[string]string {
	info := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			info[name] = value
		}
	}
	return info
}

var errReplica = errors.New("it is a replica, and the store's address must lead to the primary")

func checkRole(info map[string]string) error {
	if info["role"] != "master" {
		return errReplica
	}
	return nil
}
