// Package js embeds the TypeScript client that the JavaScript hosts' plugins share.
package js

import "embed"

// Files holds the sources, which those hosts load as they are. The folder sdk is only for the npm package.
//
//go:embed *.ts
var Files embed.FS
