package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/ibid/ibid/internal/text/textfile"
)

const (
	maxFileBytes = 256 << 10
	maxProblems  = 50
)

// Load reads the file at path, which may be empty or absent, then the environment.
// It cannot fail: whatever is wrong is listed in Problems and gives way to a safe
// value, and the rest applies, so that one slip does not switch off every other setting.
func Load(path string) *Config {
	text, err := readText(path)
	c := parse(path, text)
	c.blank = text == ""
	if err != nil && path != "" && !errors.Is(err, fs.ErrNotExist) {
		c.Problems = append(c.Problems, err.Error())
		c.unread = true
	}
	c.applyEnvironment()
	c.checkCurrency()
	for _, fault := range c.patternFaults() {
		c.problem(c.origins["redact.patterns"], fault)
	}
	return c
}

func (c *Config) patternFaults() (faults []error) {
	for i, pattern := range c.Redact.Patterns {
		if pattern.fault != "" {
			faults = append(faults, fmt.Errorf("pattern %d is taken as plain text: %s", i+1, pattern.fault))
		}
	}
	return faults
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded, err := textfile.NewReader(file)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	data, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s: it is over 256 KiB, so it is no config", path)
	}
	return string(data), nil
}

func parse(path, text string) *Config {
	c := Default()
	c.decode(readTables(path, text))
	return c
}

func (c *Config) problem(origin string, cause error) {
	switch {
	case len(c.Problems) < maxProblems:
		c.Problems = append(c.Problems, fmt.Sprintf("%s: %s", origin, cause))
	case len(c.Problems) == maxProblems:
		c.Problems = append(c.Problems, origin+": further problems are not listed")
	}
}
