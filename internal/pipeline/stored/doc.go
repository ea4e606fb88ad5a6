// Package stored is the form in which records and references are kept in a
// store, generated from stored.proto. Users' stores hold these bytes, so a
// field's number and meaning never change.
package stored
