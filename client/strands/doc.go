// Package strands holds the plugin for the Strands Agents TypeScript SDK, an npm
// package. Its only Go code is the tests that scripts/test-hosts runs.
package strands
