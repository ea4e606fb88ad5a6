package redact

import (
	"regexp"
	"strings"
	"sync"
)

var (
	secretKind = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bkind"?: ?"?Secret\b`) })
	// manifestLine has an indent, which takes in a line number, and a key. Its value may be base64.
	manifestLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\s*\d+[\t:|→])?([\s+-]*)"?([\w.-]+)"?:\s*(?:["']?([\w+/]{4,}=*)["']?,?\s*$)?`)
	})
)

// secretData finds the values under "data" in the manifests of Kubernetes secrets. They
// mostly come from kubectl, so no file's name gives them away.
func secretData(text string) (found []span) {
	start := 0
	for manifest := range strings.SplitAfterSeq(text, "---\n") {
		if secretKind().MatchString(manifest) {
			found = appendShifted(found, dataValues(manifest), start, "")
		}
		start += len(manifest)
	}
	return found
}

func dataValues(manifest string) (found []span) {
	const outside = -1
	dataIndent, end := outside, 0
	for line := range strings.Lines(manifest) {
		start := end
		end += len(line)
		groups := manifestLine().FindStringSubmatchIndex(line)
		if groups == nil {
			continue
		}
		indent, key := groups[5]-groups[4], line[groups[6]:groups[7]]
		switch {
		case dataIndent != outside && indent > dataIndent:
			if groups[8] >= 0 {
				found = append(found, span{start: start + groups[8], end: start + groups[9]})
			}
		case key == "data" || key == "stringData":
			dataIndent = indent
		default:
			dataIndent = outside
		}
	}
	return found
}
