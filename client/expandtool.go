package client

import "github.com/ibid/ibid/internal/text/constants"

// The tool by which a model gets a marker's text back. Offer it to the model, and answer its calls
// with [Client.Expand]: the arguments are the id and the fields of a [Selection], with Fence set.
const (
	ExpandToolName        = constants.ExpandToolName
	ExpandToolDescription = constants.ExpandToolDescription
	// ExpandToolSchema is the JSON Schema of its arguments.
	ExpandToolSchema = constants.ExpandToolSchema
)
