package valkeystore

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/testing/testcert"
	"github.com/ibid/ibid/store"
)

func TestURL(t *testing.T) {
	o, err := parseURL(" rediss://ibid:a%2Fb@[::1]/2?addr=b:7000&addr=c:7000&replicas=2&wait=2s&prefix=staging\r\n")
	c := o.client
	if err != nil || !slices.Equal(c.Addrs, []string{"[::1]:6379", "b:7000", "c:7000"}) || c.Username != "ibid" || c.Password != "a/b" ||
		c.DB != 2 || c.TLSConfig == nil || o.replicas != 2 || o.wait != 2*time.Second || o.prefix != "staging" {
		t.Fatalf("got %+v: %v", o, err)
	}
}

func TestBadURLsDoNotShowThePassword(t *testing.T) {
	for url, want := range map[string]string{
		"redis://:secret%zz@host":               "percent-encoded",
		"redis://user:secret/x@host":            "percent-encoded",
		"redis://user:12/secret@host":           "percent-encoded",
		"redis://user:12#secret@host":           "percent-encoded",
		"redis://user:12?secret@host":           "unknown option",
		"redis://secret@host":                   "no password",
		"redis://:secret@":                      "must have the form",
		"redis://:secret@a,b":                   "must have the form",
		"redis://host?password=secret":          "unknown option",
		"redis://:secret@host?addr=b":           "HOST:PORT",
		"redis://:secret@host?ca=/ca.pem":       "rediss://",
		"rediss://:secret@host?ca=absent.pem":   "absent.pem",
		"rediss://:secret@host?ca=url_test.go":  "no certificate",
		"redis://:secret@host?replicas=-1":      "whole number",
		"redis://:secret@host?wait=0s":          "1ms",
		"redis://:secret@host?prefix=%7Bone%7D": "letters",
	} {
		if _, err := parseURL(url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
}

func TestBadClientCertificates(t *testing.T) {
	cert, key := testcert.Files(t)
	_, otherKey := testcert.Files(t)
	for options, want := range map[string]string{
		"cert=" + cert:                      "cert and key go together",
		"key=" + key:                        "cert and key go together",
		"cert=&key=":                        "must name a file",
		"cert=absent.pem&key=" + key:        "read the client certificate: open absent.pem",
		"cert=" + cert + "&key=absent.pem":  "read the client key: open absent.pem",
		"cert=" + cert + "&key=" + otherKey: otherKey + ": tls: private key does not match",
		"cert=" + key + "&key=" + cert:      "may have been switched",
		"cert=url_test.go&key=" + key:       "failed to find any PEM data",
	} {
		_, err := parseURL("rediss://:secret@127.0.0.1?" + options)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", options, err, want)
		}
	}
	_, err := parseURL("redis://127.0.0.1?cert=" + cert + "&key=" + key)
	if err == nil || !strings.Contains(err.Error(), "needs rediss://") {
		t.Errorf("without TLS, got %v", err)
	}
}

func TestNewIDsLeadToTheirSessionsShard(t *testing.T) {
	var s Store
	name, seen := store.Session{Tenant: "t", ID: "s"}, map[string]bool{}
	for range 200 {
		id := s.NewID(name)
		if len(id) != 15 || seen[id] || !strings.HasPrefix(s.tenant("t").pointer(id), string(s.session(name).shard)) {
			t.Fatalf("got %s", id)
		}
		seen[id] = true
	}
}
