package config

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
)

// maxShare leaves some sessions to compare with.
const maxShare = 90

// Share is a percentage of sessions.
type Share uint8

// UnmarshalText accepts a whole number up to 90.
func (s *Share) UnmarshalText(text []byte) error {
	percent, err := strconv.ParseUint(string(text), 10, 8)
	if err != nil || percent > maxShare {
		return fmt.Errorf("%q is not a whole number from 0 to %d", text, maxShare)
	}
	*s = Share(percent)
	return nil
}

// Has reports whether the session with this id is in the share. Every process must agree on
// that, in every release. A larger share has all the sessions of a smaller one.
func (s Share) Has(session string) bool {
	digest := sha256.Sum256([]byte("ibid holdout " + session))
	return binary.BigEndian.Uint64(digest[:])%100 < uint64(s)
}
