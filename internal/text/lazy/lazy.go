// Package lazy puts off compiling a pattern until it is used. A host starts
// "ibid hook" for every tool call, and that pays for each package's variables.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is like [regexp.MustCompile], but compiles on the first call of what it returns.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
