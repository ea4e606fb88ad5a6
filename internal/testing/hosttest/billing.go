//go:build unix

package hosttest

import (
	"cmp"
	"encoding/json"
	"regexp"
)

// bill is what the model says of one request, in the report's words.
type bill struct {
	Requests       int `json:"requests"`
	Input          int `json:"input_tokens"`
	CacheRead      int `json:"cache_read_tokens"`
	CacheWrite     int `json:"cache_write_tokens"`
	CacheWriteHour int `json:"cache_write_hour_tokens"`
	Output         int `json:"output_tokens"`
}

func (b bill) plus(other bill) bill {
	return bill{
		b.Requests + other.Requests, b.Input + other.Input, b.CacheRead + other.CacheRead,
		b.CacheWrite + other.CacheWrite, b.CacheWriteHour + other.CacheWriteHour, b.Output + other.Output,
	}
}

func (b bill) prompt() int { return b.Input + b.CacheRead + b.CacheWrite }

// charge settles the model and the counts that a reply names.
func (m *Model) charge(request *Request, answer *Answer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	answer.model = "mock"
	answer.bill = bill{Requests: 1, Input: cmp.Or(answer.InputTokens, len(request.Raw)/4), Output: 10}
	if m.itemises {
		answer.model = modelNamedIn(request)
		answer.bill = distinctBill(request)
	}
	if !answer.Overflow {
		request.model, request.bill = answer.model, answer.bill
	}
}

// distinctBill has counts that differ from each other and from any other request's.
func distinctBill(request *Request) bill {
	n := request.number
	b := bill{Requests: 1, Input: 1001 + 2*n, CacheRead: 5000 + 100*n, Output: 20 + 3*n}
	if request.isAnthropic() {
		b.CacheWrite, b.CacheWriteHour = 700+7*n, 300+5*n
	}
	return b
}

var modelInPath = regexp.MustCompile(`/models/([^/:]+):`)

func modelNamedIn(request *Request) string {
	if match := modelInPath.FindStringSubmatch(request.Path); match != nil {
		return match[1]
	}
	var body struct{ Model string }
	_ = json.Unmarshal(request.Raw, &body) // it has been parsed before
	return body.Model
}

func (b bill) asAnthropic() object {
	return object{
		"input_tokens": b.Input, "output_tokens": b.Output,
		"cache_read_input_tokens": b.CacheRead, "cache_creation_input_tokens": b.CacheWrite,
		"cache_creation": object{
			"ephemeral_5m_input_tokens": b.CacheWrite - b.CacheWriteHour, "ephemeral_1h_input_tokens": b.CacheWriteHour,
		},
	}
}

// thinking is the part of the output that the providers below name apart.
const thinking = 4

// asOpenAI takes the protocol's words for input and output.
func (b bill) asOpenAI(input, output string) object {
	return object{
		input + "_tokens": b.prompt(), input + "_tokens_details": object{"cached_tokens": b.CacheRead},
		output + "_tokens": b.Output, output + "_tokens_details": object{"reasoning_tokens": thinking},
		"total_tokens": b.prompt() + b.Output,
	}
}

func (b bill) asGemini() object {
	return object{
		"promptTokenCount": b.prompt(), "cachedContentTokenCount": b.CacheRead,
		"candidatesTokenCount": b.Output - thinking, "thoughtsTokenCount": thinking,
		"totalTokenCount": b.prompt() + b.Output,
	}
}
