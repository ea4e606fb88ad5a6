// Package design has the tests that keep the code's shape: the direction of its
// imports, and one step on a line.
package design
