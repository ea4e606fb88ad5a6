// Package view converts between a string and bytes without a copy. It is for the texts
// of a whole request, which are a megabyte on every call and are only read.
package view

import "unsafe"

// Bytes returns the string's own bytes, which must not be changed.
func Bytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// String returns data as a string. Nothing may change data afterwards.
func String(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }
