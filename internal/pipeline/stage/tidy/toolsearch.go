package tidy

import (
	"slices"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/jsonx"
)

const sameAsText = `"(same as the text above)"`

// tidyToolSearch handles the wrapper of OpenClaw's Tool Search, which gives a
// tool's payload as text and then again as details:
//
//	{"tool":{...},"result":{"content":[{"type":"text","text":"..."}],"details":{...}}}
func tidyToolSearch(inner toolcall.Output, text string) (string, bool) {
	if !isJSON(text) {
		return "", false
	}
	wrapper, ok := split(compact(text), '{')
	if !ok || wrapper.find("tool") == nil || wrapper.find("result") == nil {
		return "", false
	}
	result, ok := split(*wrapper.find("result"), '{')
	if !ok || result.find("content") == nil {
		return "", false
	}
	if flag := result.find("isError"); flag != nil && *flag == "true" {
		return text, true
	}
	blocks, ok := split(*result.find("content"), '[')
	if !ok {
		return "", false
	}
	failed := detailsReportFailure(result.find("details"))
	payload := ""
	for i := range blocks {
		if block, ok := split(blocks[i].value, '{'); ok {
			changeString(block.find("text"), func(text string) string {
				payload = text
				return apply(inner, text, failed)
			})
			blocks[i].value = block.object()
		}
	}
	*result.find("content") = blocks.array()
	if details := result.find("details"); details != nil && len(blocks) == 1 {
		*details = withoutCopy(*details, payload)
		if *details == "" {
			result = slices.DeleteFunc(result, func(m member) bool { return m.value == "" })
		}
	}
	*wrapper.find("result") = result.object()
	return wrapper.object() + afterDocument(text), true
}

func detailsReportFailure(details *string) bool {
	return details != nil && dedup.ReportsFailure(*details)
}

// withoutCopy returns what details say that the payload does not, or "" if nothing.
func withoutCopy(details, payload string) string {
	fields, ok := split(details, '{')
	if !ok {
		return details
	}
	inPayload := map[member]bool{}
	if isJSON(payload) {
		said, _ := split(compact(payload), '{')
		for _, m := range said {
			inPayload[m] = true
		}
	}
	fields = slices.DeleteFunc(fields, func(m member) bool { return inPayload[m] })
	if len(fields) == 0 {
		return ""
	}
	for i, m := range fields {
		if len(payload) > 2*len(sameAsText) && m.value[0] == '"' {
			if text, exact := jsonx.Decode(m.value[1 : len(m.value)-1]); exact && text == payload {
				fields[i].value = sameAsText
			}
		}
	}
	return fields.object()
}
