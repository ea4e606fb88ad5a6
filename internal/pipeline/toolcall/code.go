package toolcall

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/lazy"
)

var (
	// A command that is spelled out: as one plain string, or as a list of them.
	commandString = lazy.Regexp(`\b(?:terminal|os\.system|subprocess\.(?:run|call|check_call))\(\s*` +
		`(?:command=)?(?:"([^"\\\n]*)"|'([^'\\\n]*)')\s*[,)]`)
	commandList = lazy.Regexp(`\bsubprocess\.(?:run|call|check_call)\(\s*` +
		`\[((?:\s*["'][^"'\\\n]*["']\s*,?)+)\s*\]\s*[,)]`)
	listItem   = lazy.Regexp(`["']([^"']*)["']`)
	importLine = lazy.Regexp(`\b(?:from\s+([\w.]+)\s+import[^\n;]*|import\s+([^\n;]+))`)
	calledName = lazy.Regexp(`([\w\])]+)\s*\(`)
	nameInCode = lazy.Regexp(`\b(open|stdin|input|read\w*|as|lambda|def)\b`)

	plainModules = strings.Fields("os sys time subprocess hermes_tools tqdm")
	plainCalls   = strings.Fields(
		"print range len str int sleep write flush get strip format tqdm trange in if and or not")
)

// printedByCode reads inline Python. It is a log only if all that it does is to
// print words of its own and the output of known build tools.
func printedByCode(code string) Prints {
	if len(code) > maxScriptBytes || !strings.Contains(code, "(") {
		return Unknown
	}
	prints := Log
	code = commandList().ReplaceAllStringFunc(code, func(call string) string {
		var argv []string
		for _, item := range listItem().FindAllStringSubmatch(call, -1) {
			argv = append(argv, item[1])
		}
		prints |= printedByProgram(argv, 0, 0)
		return ""
	})
	code = commandString().ReplaceAllStringFunc(code, func(call string) string {
		match := commandString().FindStringSubmatch(call)
		prints |= printedByShell(match[1]+match[2], 0)
		return ""
	})
	for _, match := range importLine().FindAllStringSubmatch(code, -1) {
		for module := range strings.SplitSeq(match[1]+match[2], ",") {
			if !slices.Contains(plainModules, strings.TrimSpace(module)) {
				return Unknown
			}
		}
	}
	for _, match := range calledName().FindAllStringSubmatch(code, -1) {
		if !slices.Contains(plainCalls, match[1]) {
			return Unknown
		}
	}
	if prints != Log || nameInCode().MatchString(code) {
		return Unknown
	}
	return Log
}
