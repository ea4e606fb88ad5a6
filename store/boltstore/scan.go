package boltstore

import (
	"bytes"
	"math"

	bolt "go.etcd.io/bbolt"
)

// A visitor gets an entry as it is stored, unverified. It must not change the table.
type visitor func(key, sealed []byte) error

// each visits the entries whose keys have this prefix.
func (t table) each(prefix []byte, visit visitor) error {
	_, err := t.scan(prefix, prefix, math.MaxInt, visit)
	return err
}

// scan visits about limit entries with this prefix, starting at from, and returns
// the key to go on from, or nil. It stops only at a sound entry and checks the
// order of what it passes, so that a damaged key cannot make it skip any.
func (t table) scan(prefix, from []byte, limit int, visit visitor) (next []byte, err error) {
	cursor := t.bucket.Cursor()
	if err := checkBehind(cursor, from); err != nil {
		return nil, err
	}
	var previous []byte
	for key, sealed := cursor.Seek(from); key != nil; key, sealed = cursor.Next() {
		if bytes.Compare(key, from) < 0 || bytes.Compare(key, previous) <= 0 {
			return nil, broken("keys are out of order")
		}
		previous = key
		switch inside := bytes.HasPrefix(key, prefix); {
		case !inside && sound(key, sealed):
			return nil, nil
		case !inside:
		case limit <= 0 && sound(key, sealed):
			return bytes.Clone(key), nil
		default:
			// A large value counts for the pages that it fills.
			limit -= 1 + len(sealed)/pageSize
			if err := visit(key, sealed); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

// checkBehind fails if a damaged key has led the search for from too far.
func checkBehind(cursor *bolt.Cursor, from []byte) error {
	at, _ := cursor.Seek(from)
	for key, sealed := stepBack(cursor, at); key != nil; key, sealed = cursor.Prev() {
		if bytes.Compare(key, from) >= 0 {
			return broken("keys are out of order")
		}
		if sound(key, sealed) {
			break
		}
	}
	return nil
}

// keys copies the keys with this prefix.
func (t table) keys(prefix []byte) (keys [][]byte, err error) {
	err = t.each(prefix, func(key, _ []byte) error {
		keys = append(keys, bytes.Clone(key))
		return nil
	})
	return keys, err
}

func (t table) deleteAll(prefix []byte) error {
	keys, err := t.keys(prefix)
	if err != nil {
		return err
	}
	return t.delete(keys...)
}

// names lists the distinct NAMEs that follow prefix, skipping the keys below each.
func (t table) names(prefix []byte) (names []string, err error) {
	for from := prefix; from != nil; {
		var group []byte
		_, err := t.scan(prefix, from, 1, func(key, _ []byte) error {
			if group == nil {
				group = bytes.Clone(key[:len(prefix)+nameSize(key[len(prefix):])])
			}
			return nil
		})
		if group == nil || err != nil {
			return names, err
		}
		names = append(names, string(group[len(prefix):]))
		from = successor(group)
	}
	return names, nil
}

// successor overwrites prefix with the least key that follows all of its keys.
func successor(prefix []byte) []byte {
	for i := len(prefix) - 1; i >= 0; i-- {
		prefix[i]++
		if prefix[i] != 0 {
			return prefix[:i+1]
		}
	}
	return nil
}
