package config

import (
	"errors"
	"slices"
)

// Operator holds a token for the counts of all tenants, and for none of their text.
type Operator struct {
	Name  string      `toml:"name"`
	Token TokenDigest `toml:"token_sha256,omitempty"`
}

// IsOperator reports whether the token is an operator's.
func (c *Config) IsOperator(token string) bool {
	if token == "" || len(c.Operators) == 0 {
		return false
	}
	digest := DigestOf(token)
	return slices.ContainsFunc(c.Operators, func(operator Operator) bool { return operator.Token.Is(digest) })
}

func (c *Config) addOperator(t table) {
	var operator Operator
	faults := t.decodeEntry(&operator)
	switch {
	case len(faults) > 0:
		c.entryProblems(faults, "the operator's token is refused")
	case operator.Name == "" || operator.Token == "":
		c.problem(t.origin, errors.New("an operator needs a name and a token_sha256, as ibid token --operator prints"))
	default:
		c.Operators = append(c.Operators, operator)
	}
}
