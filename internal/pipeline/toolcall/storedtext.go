package toolcall

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/lazy"
)

var (
	// storedTextWords, in a tool's name, say that it may return a text as someone saved it.
	storedTextWords = strings.Fields(`git svn hg show blame diff revision fetch curl wget http load dump export print
		text body doc document snippet template config configmap manifest schema spec fixture asset script
		fs filesystem s3 gcs bucket storage drive dropbox kv secret parameter`)
	// pageTextWords, in a browser tool's name, say that it returns text and not a tree.
	pageTextWords = strings.Fields("text markdown html extract scrape console network fetch")
	// storedTextKeys name the arguments that say where such a text is kept.
	storedTextKeys = strings.Fields("revision rev ref sha oid commit blob bucket key uri url urls")

	// textAddress is a URL, a revision's file, a path with an extension, or a file's name alone.
	textAddress = lazy.Regexp(`\w://|\bHEAD[~^\d]*:|\w/[\w./-]*\.[A-Za-z]|^[^\s@]*\.[A-Za-z]\w*$`)
)

// pointsToText reports whether an argument at any depth may be the address of a
// file, whatever its format. JSON is kept under too many extensions to list.
func pointsToText(key string, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if pointsToText(strings.ToLower(key), field) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return pointsToText(key, item) })
	case string:
		return value != "" && slices.Contains(storedTextKeys, key) || textAddress().MatchString(value)
	}
	return false
}
