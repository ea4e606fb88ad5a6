package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/ibid/ibid/internal/cli/setup/jsonedit"
)

// ReadConfig returns a host's config file. A missing one is empty.
func ReadConfig(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// ReadJSON parses a host's config in JSON or JSON5. A missing one is an empty object.
func ReadJSON(path string) (*jsonedit.Doc, error) {
	data, err := ReadConfig(path)
	if err != nil {
		return nil, err
	}
	doc, err := jsonedit.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}

// EditJSON plans an edit of a host's config. If the edit changes nothing, nothing is planned.
func (p *Plan) EditJSON(path string, edit func(*jsonedit.Doc) error) error {
	doc, err := ReadJSON(path)
	if err != nil {
		return err
	}
	before := doc.Bytes()
	if err := edit(doc); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if after := doc.Bytes(); !bytes.Equal(after, before) {
		p.Write(path, after)
	}
	return nil
}
