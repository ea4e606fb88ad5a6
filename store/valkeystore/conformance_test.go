//go:build fleet

package valkeystore

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/ibid/ibid/internal/testing/fleettest"
	"github.com/ibid/ibid/internal/testing/testcert"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/storetest"
)

var must = fleettest.Must

// patient keeps a busy machine from looking like a lost replica.
const patient = "wait=1m"

func open(t *testing.T, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// allDue makes every session due before a collection, since the suite changes its
// policy from one to the next. The schedule has tests of its own.
type allDue struct{ *Store }

func (s allDue) Collect(ctx context.Context, tenant string, policy store.Retention) (store.Collected, error) {
	ids, err := s.Sessions(ctx, tenant)
	if err == nil {
		err = s.pipelined(ctx, func(pipe redis.Pipeliner) {
			for _, id := range ids {
				at := s.session(store.Session{Tenant: tenant, ID: id})
				pipe.ZAdd(ctx, at.shard.unsettled(), redis.Z{Member: at.digest})
			}
		})
	}
	if err != nil {
		return store.Collected{}, err
	}
	return s.Store.Collect(ctx, tenant, policy)
}

func conform(t *testing.T, url string) {
	var stores atomic.Int64
	storetest.Run(t, func(t *testing.T) store.Store {
		return allDue{open(t, fmt.Sprint(url, "&prefix=s", stores.Add(1)))}
	})
}

func TestConformanceOnOneNode(t *testing.T) {
	t.Parallel()
	conform(t, fleettest.StartNode(t).URL()+"/3?"+patient)
}

func TestConformanceOnACluster(t *testing.T) {
	t.Parallel()
	conform(t, fleettest.StartCluster(t, "--cluster-node-timeout", "20000").URL()+"&"+patient)
}

func TestConformanceOverTLS(t *testing.T) {
	t.Parallel()
	const password = "p@ss/w?rd#"
	cert, key := testcert.Files(t)
	clientCert, clientKey := testcert.Files(t)
	port := fleettest.FreePort(t)
	node := fleettest.StartNode(t, "--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key,
		"--tls-ca-cert-file", clientCert, "--requirepass", "admin")
	// The user of docs/fleet-failover.md.
	must(t, node.Admin.Do(t.Context(), "ACL", "SETUSER", "ibid", "on", ">"+password, "~*", "+@all", "-@dangerous", "+info", "+config|get").Err())
	as := func(password string) string {
		return "rediss://" + url.UserPassword("ibid", password).String() + "@127.0.0.1:" + port + "?" + patient
	}
	trust, identity := "&ca="+cert, "&cert="+clientCert+"&key="+clientKey
	conform(t, as(password)+trust+identity)

	other, otherKey := testcert.Files(t)
	for url, want := range map[string]string{
		as("p@ss-wrong") + trust + identity:                          "WRONGPASS",
		as(password) + "&ca=" + other + identity:                     "failed to verify certificate",
		as(password) + trust:                                         "add cert=FILE and key=FILE",
		as(password) + trust + "&cert=" + other + "&key=" + otherKey: "may not trust " + other,
		node.URL(): "NOAUTH",
	} {
		if _, err := Open(t.Context(), url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "p@ss") || strings.Contains(err.Error(), "p%40ss") {
			t.Errorf("got %v, want %s and no password", err, want)
		}
	}

	// A running store takes up a certificate that is renewed in place.
	running := open(t, as(password)+trust+identity)
	must(t, errors.Join(os.Rename(other, clientCert), os.Rename(otherKey, clientKey)))
	must(t, node.Admin.ConfigSet(t.Context(), "tls-ca-cert-file", renamed(t, clientCert)).Err())
	must(t, node.Admin.ClientKillByFilter(t.Context(), "USER", "ibid").Err())
	_, err := running.Tenants(t.Context())
	must(t, err)

	for _, demand := range []string{"optional", "no"} {
		must(t, node.Admin.ConfigSet(t.Context(), "tls-auth-clients", demand).Err())
		open(t, as(password)+trust)
	}
}

// renamed gives a file a second name, since a server rereads only a setting that changes.
func renamed(t *testing.T, path string) string {
	must(t, os.Link(path, path+".new"))
	return path + ".new"
}
