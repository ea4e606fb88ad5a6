package valkeystore

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/ibid/ibid/internal/text/lazy"
	"github.com/ibid/ibid/internal/text/pemfile"
)

const (
	// defaultWait leaves a client's two seconds room for a load and a commit.
	defaultWait = 750 * time.Millisecond
	// asFound stands for as many replicas as the primaries have at start-up.
	asFound = -1
	// poolSize is for each node. A connection is busy while it waits for replicas.
	poolSize = 128
)

type options struct {
	client   redis.UniversalOptions
	identity *identity
	prefix   string
	replicas int
	wait     time.Duration
}

// parseURL quotes no part of a bad URL: a password with a stray / or ? ends up anywhere.
func parseURL(text string) (options, error) {
	o := options{identity: &identity{}, prefix: "ibid", replicas: asFound, wait: defaultWait}
	malformed := errors.New("it must have the form redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DB][?OPTION=VALUE&...], " +
		"with the password percent-encoded")
	text = strings.TrimSpace(text)
	u, err := url.Parse(text)
	if err != nil || !namesOneServer(u) || strings.Contains(text, "#") {
		return o, malformed
	}
	query, err := url.ParseQuery(u.RawQuery)
	db, dbErr := strconv.ParseUint(cmp.Or(strings.Trim(u.Path, "/"), "0"), 10, 31)
	if err != nil || dbErr != nil {
		return o, malformed
	}
	password, hasPassword := u.User.Password()
	if u.User != nil && !hasPassword {
		return o, errors.New("it names a user and no password: write USER:PASSWORD@ or :PASSWORD@")
	}
	o.client = redis.UniversalOptions{
		Addrs: []string{net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "6379"))}, DB: int(db),
		Username: u.User.Username(), Password: password,
		// Only this package knows which calls may be repeated.
		MaxRetries: -1, DialerRetries: 1,
		Protocol: 2, DisableIdentity: true, ContextTimeoutEnabled: true, PoolSize: poolSize,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
	if u.Scheme == "rediss" {
		o.client.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12, GetClientCertificate: o.identity.present}
	}
	for name, values := range query {
		for _, value := range values {
			if err := o.set(name, value); err != nil {
				return o, err
			}
		}
	}
	o.client.ReadTimeout = o.wait + 10*time.Second
	_, err = o.identity.load()
	return o, err
}

func namesOneServer(u *url.URL) bool {
	knownScheme := u.Scheme == "redis" || u.Scheme == "rediss"
	return knownScheme && u.Hostname() != "" && !strings.Contains(u.Host, ",")
}

var prefixForm = lazy.Regexp(`^[\w.-]+$`)

func (o *options) set(name, value string) (err error) {
	switch name {
	case "addr":
		if _, _, err := net.SplitHostPort(value); err != nil {
			return errors.New("addr must be HOST:PORT")
		}
		o.client.Addrs = append(o.client.Addrs, value)
	case "ca", "cert", "key":
		return o.setTLSFile(name, value)
	case "replicas":
		o.replicas, err = strconv.Atoi(value)
		if err != nil || o.replicas < 0 {
			return errors.New("replicas must be a whole number, 0 or more")
		}
	case "wait":
		// To the server, zero is forever.
		o.wait, err = time.ParseDuration(value)
		if err != nil || o.wait < time.Millisecond {
			return errors.New("wait must be a time of 1ms or more, such as 750ms")
		}
	case "prefix":
		o.prefix = value
		if !prefixForm().MatchString(value) {
			return errors.New("prefix may hold only letters, digits and . _ -")
		}
	default:
		return errors.New("it has an unknown option: there are addr, ca, cert, key, replicas, wait and prefix")
	}
	return err
}

func (o *options) setTLSFile(name, path string) (err error) {
	switch {
	case o.client.TLSConfig == nil:
		return errors.New(name + " needs rediss://")
	case path == "":
		return errors.New(name + " must name a file")
	case name == "cert":
		o.identity.certFile = path
	case name == "key":
		o.identity.keyFile = path
	default:
		o.client.TLSConfig.RootCAs, err = pemfile.Roots(path, "the CA")
	}
	return err
}
