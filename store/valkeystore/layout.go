package valkeystore

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/ibid/ibid/store"
)

// The keys, after the prefix. Names may hold any bytes, so keys have their digests.
//
//	format                        the layout's version
//	tenants                       set of names
//	{TENANT.SHARD}:totals         hash: the shard's part of Stats
//	{TENANT.SHARD}:days           hash: day to tokens spent, and the named totals
//	{TENANT.SHARD}:names          hash: session to its name
//	{TENANT.SHARD}:unsettled      sorted set: sessions with new writes, by when to judge them
//	{TENANT.SHARD}:oldest         sorted set: sessions, by the age of what will expire first
//	{TENANT.SHARD}:i:ID           the session that has this reference
//	{TENANT.SHARD}:SESSION:h      hash: totals, and each log's name and extent
//	{TENANT.SHARD}:SESSION:l      hash: log and generation to record
//	{TENANT.SHARD}:SESSION:c      hash: address to chunk
//	{TENANT.SHARD}:SESSION:r      hash: id to reference
//	...:fence                     set and removed within a script, to give WAIT a write
//
// More shards would spread a tenant more evenly, and make Stats dearer.
const shardCount = 256

// digestLength is that of 128 bits in base 64.
const digestLength = 22

func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}

func (s *Store) formatKey() string  { return s.prefix + "format" }
func (s *Store) tenantsKey() string { return s.prefix + "tenants" }

// tenantKeys is the start of every key of a tenant.
type tenantKeys string

func (s *Store) tenant(name string) tenantKeys {
	return tenantKeys(s.prefix + "{" + digest(name) + ".")
}

// shard is the start of the keys that share a slot.
type shard string

func shardNumber(name string) int { return int(xxhash.Sum64String(name) % shardCount) }

func (t tenantKeys) shard(number int) shard { return shard(string(t) + strconv.Itoa(number) + "}:") }

func (sh shard) totals() string    { return string(sh) + "totals" }
func (sh shard) days() string      { return string(sh) + "days" }
func (sh shard) names() string     { return string(sh) + "names" }
func (sh shard) unsettled() string { return string(sh) + "unsettled" }
func (sh shard) oldest() string    { return string(sh) + "oldest" }

// pointer is in the shard that the id itself leads to.
func (t tenantKeys) pointer(id string) string { return string(t.shard(shardNumber(id))) + "i:" + id }

type session struct {
	shard  shard
	digest string
}

func (t tenantKeys) session(digest string) session {
	return session{t.shard(shardNumber(digest)), digest}
}

func (s *Store) session(name store.Session) session {
	return s.tenant(name.Tenant).session(digest(name.ID))
}

func (at session) key(kind string) string { return string(at.shard) + at.digest + ":" + kind }
func (at session) chunks() string         { return at.key("c") }
func (at session) references() string     { return at.key("r") }

// call gives a script the keys and the first argument that lua/session.lua names.
func (at session) call(script script, args ...any) call {
	keys := []string{
		at.key("h"), at.key("l"), at.chunks(), at.references(), at.key("fence"),
		at.shard.totals(), at.shard.days(), at.shard.names(), at.shard.unsettled(), at.shard.oldest(),
	}
	return call{script, keys, append([]any{at.digest}, args...)}
}

func chunkField(address store.Address) string { return strconv.FormatUint(uint64(address), 36) }

// stampLength is that of a stamp as scripts see it. Lua's numbers would round one.
const stampLength = 16

func stampText(stamp uint64) string { return fmt.Sprintf("%016x", stamp) }
