// Package python embeds the Python client, for the plugins that carry a copy of it.
package python

import "embed"

// Files holds the package ibid_dedup, without its adapters.
//
//go:embed ibid_dedup/_*.py
var Files embed.FS
