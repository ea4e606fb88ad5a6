// Package readmetest follows the README as a newcomer would, with real hosts.
// scripts/test-release runs it.
package readmetest
