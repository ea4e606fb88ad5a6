// Package mcpserver offers the expand tool over the Model Context Protocol.
package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/version"
	"github.com/ibid/ibid/internal/text/constants"
	"github.com/ibid/ibid/internal/text/marker"
)

// maxResultChars is the most that Claude Code lets a tool keep out of a file.
const maxResultChars = 500_000

// Expander gives a marker's text back, as a client does.
type Expander interface {
	Expand(ctx context.Context, id string, selection client.Selection) (client.Expansion, error)
}

// New returns a server whose one tool expands markers through c.
func New(c Expander) (*mcp.Server, error) {
	var definition struct {
		Description string
		InputSchema json.RawMessage `json:"input_schema"`
	}
	if err := json.Unmarshal([]byte(marker.Definition), &definition); err != nil {
		return nil, err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "ibid", Version: version.String()}, nil)
	server.AddTool(&mcp.Tool{
		Name: marker.ExpandTool, Description: definition.Description, InputSchema: definition.InputSchema,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
		// Claude Code otherwise hides the tool behind a search.
		Meta: mcp.Meta{"anthropic/alwaysLoad": true, "anthropic/maxResultSizeChars": maxResultChars},
	}, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text, err := expand(ctx, c, request.Params.Arguments)
		if err != nil {
			text = err.Error()
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}, nil
	})
	return server, nil
}

// scalar is a string or a number. Models send either for both.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	}
	return json.Unmarshal(data, (*json.Number)(s))
}

// line is zero, an open end, for anything but a line number.
func (s scalar) line() int {
	if number, err := strconv.ParseFloat(string(s), 64); err == nil && number > 0 {
		return int(min(number, math.MaxInt32))
	}
	return 0
}

func expand(ctx context.Context, c Expander, arguments []byte) (string, error) {
	var asked struct {
		ID, Pattern scalar
		From        scalar `json:"from_line"`
		To          scalar `json:"to_line"`
	}
	if err := json.Unmarshal(arguments, &asked); err != nil {
		return "", fmt.Errorf("the arguments must be an object with the marker's id: %w", err)
	}
	expansion, err := c.Expand(ctx, string(asked.ID), client.Selection{
		FromLine: asked.From.line(), ToLine: asked.To.line(), Pattern: string(asked.Pattern), Fence: true,
	})
	if errors.Is(err, client.ErrUnavailable) || errors.Is(err, context.DeadlineExceeded) {
		return "", errors.New(constants.ExpandUnanswered) //nolint:staticcheck // it is a sentence for a model
	}
	return cmp.Or(expansion.Text, constants.ExpandEmpty), err
}
