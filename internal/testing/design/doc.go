// Package design has the tests that keep the code's shape: the direction of its
// imports, one step on a line, and the methods of a released Host.
package design
