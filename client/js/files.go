// Package js embeds the TypeScript client that the JavaScript hosts' plugins share.
// It serves "ibid install" and is no part of the Go API.
package js

import "embed"

// Files holds the sources, which those hosts load as they are.
//
//go:embed *.ts
var Files embed.FS
