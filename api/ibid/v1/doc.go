// Package ibidv1 is the gRPC API of the ibid service, generated from ibid.proto.
// Most Go programs want package client instead.
package ibidv1

// Limits on what the service accepts.
const (
	// MaxResultBytes bounds the text of one tool result.
	MaxResultBytes = 32 << 20
	// MaxResultLines bounds its lines, those inside JSON strings included.
	MaxResultLines = 1_000_000
	// MaxMessageBytes bounds a request or a response, evidence included.
	MaxMessageBytes = 96 << 20
	// MaxNameBytes bounds the name of a session or a context, and a call's id.
	MaxNameBytes = 1024
	// MaxJSONDepth bounds the nesting of a result or arguments that begin as JSON does.
	MaxJSONDepth = 1000
)
