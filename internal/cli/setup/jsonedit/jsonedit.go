// Package jsonedit edits a JSON or JSON5 file that a person keeps, and leaves every other byte as it was.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A Doc is a file whose root is an object.
type Doc struct {
	data []byte
	root *node
	// A file without a value is edited as if it ended in filler, an empty object.
	filler []byte
	blank  []byte
}

// Parse reads JSON or JSON5. A file that is empty, or holds only comments, is an empty object.
func Parse(data []byte) (*Doc, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil, errors.New("line 1: the file is UTF-16; save it as UTF-8")
	}
	d := &Doc{data: bytes.Clone(data)}
	s := scanner{data: data}
	if _, err := s.skip(); err != nil {
		return nil, err
	}
	if s.pos == len(data) {
		d.blank, d.filler = bytes.Clone(data), []byte("{}"+d.newline())
		if bytes.Contains(data[d.lineStart(len(data)):], []byte("/")) {
			d.filler = append([]byte(d.newline()), d.filler...)
		}
	}
	if err := d.load(slices.Concat(data, d.filler)); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Doc) load(data []byte) error {
	s := scanner{data: data}
	if _, err := s.skip(); err != nil {
		return err
	}
	if !s.at("{") {
		return s.expected("an object")
	}
	root, err := s.value(0)
	if err != nil {
		return err
	}
	if _, err := s.skip(); err != nil {
		return err
	}
	if s.pos < len(data) {
		return s.expected("the end of the file")
	}
	d.data, d.root = data, root
	return nil
}

// Bytes returns the file with the edits made.
func (d *Doc) Bytes() []byte {
	if d.filler != nil && bytes.Equal(d.data, slices.Concat(d.blank, d.filler)) {
		return bytes.Clone(d.blank)
	}
	return bytes.Clone(d.data)
}

// Get returns the value at path, in the types that encoding/json gives.
func (d *Doc) Get(path ...string) (any, bool) {
	n, missing := d.walk(path)
	if len(missing) > 0 {
		return nil, false
	}
	return n.decode(), true
}

// Set puts value at path and creates the objects on the way.
func (d *Doc) Set(value any, path ...string) error {
	if len(path) == 0 {
		return errors.New("no key to set")
	}
	n, missing := d.walk(path)
	if len(missing) > 0 && n.open != '{' {
		return d.wrongType(n, path[:len(path)-len(missing)], "an object")
	}
	for i := len(missing) - 1; i > 0; i-- {
		value = map[string]any{missing[i]: value}
	}
	plain, err := asDecoded(value)
	switch {
	case err != nil:
		return err
	case len(missing) > 0:
		return d.insert(n, d.render(missing[0], "", false)+": ", value)
	case reflect.DeepEqual(plain, n.decode()):
		return nil
	}
	return d.apply(splice{n.start, n.end, d.render(value, d.indentAt(n.start), d.spansLines(d.root))})
}

// Append adds value to the array at path unless it is there. A missing array is created.
func (d *Doc) Append(value any, path ...string) error {
	n, missing := d.walk(path)
	if len(missing) > 0 {
		return d.Set([]any{value}, path...)
	}
	if n.open != '[' {
		return d.wrongType(n, path, "an array")
	}
	plain, err := asDecoded(value)
	if err != nil || n.element(plain) >= 0 {
		return err
	}
	return d.insert(n, "", value)
}

// DeleteEmpty deletes the array or object at path if it holds nothing, and then each
// parent that this leaves empty.
func (d *Doc) DeleteEmpty(path ...string) {
	for ; len(path) > 0; path = path[:len(path)-1] {
		n, missing := d.walk(path)
		if len(missing) > 0 || n.open == 0 || len(n.items) > 0 {
			return
		}
		d.Delete(path...)
	}
}

// RemoveItem takes every element equal to value out of the array at path.
func (d *Doc) RemoveItem(value any, path ...string) {
	if plain, err := asDecoded(value); err == nil {
		d.removeAll(path, func(n *node) int { return n.element(plain) })
	}
}

// Delete takes the key at path out of its object. Comments around it stay.
func (d *Doc) Delete(path ...string) {
	if last := len(path) - 1; last >= 0 {
		d.removeAll(path[:last], func(n *node) int { return n.member(path[last]) })
	}
}

func (d *Doc) removeAll(path []string, find func(*node) int) {
	for {
		n, missing := d.walk(path)
		if len(missing) > 0 {
			return
		}
		if i := find(n); i < 0 || d.remove(n, i) != nil {
			return
		}
	}
}

// walk follows path as far as it exists, and returns the rest.
func (d *Doc) walk(path []string) (*node, []string) {
	n := d.root
	for depth, key := range path {
		i := n.member(key)
		if i < 0 {
			return n, path[depth:]
		}
		n = n.items[i].value
	}
	return n, nil
}

func (n *node) element(value any) int {
	if n.open != '[' {
		return -1
	}
	return slices.IndexFunc(n.items, func(it item) bool { return reflect.DeepEqual(it.value.decode(), value) })
}

func (d *Doc) wrongType(n *node, path []string, want string) error {
	s := scanner{data: d.data, pos: n.start}
	return s.errorf("%q is not %s", strings.Join(path, "."), want)
}

func asDecoded(value any) (plain any, err error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("the value has no JSON form: %w", err)
	}
	err = json.Unmarshal(text, &plain)
	return plain, err
}
