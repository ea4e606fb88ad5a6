//go:build unix

package hosttest

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/ibid/ibid/dedup"
)

// binding ties each answer to the request that it was made for, as current Claude
// models tie their thinking: a change to what came before voids it.
//
// Such a model refuses the request, and the host then drops the thinking and tries
// again without a word. So this one answers, and records a fault on the request.
type binding struct {
	// answered has the request behind each signature, call id and closing message.
	answered map[string]*Request
	// folded holds the calls whose result has ever had a marker.
	folded map[string]bool
	// retires lets ibid change what was sent, as long as no thinking is left that this voids.
	retires bool
}

// signatureOf covers the tools, the system prompt and every message.
func signatureOf(request *Request) string {
	digest := sha256.Sum256([]byte(encode([]any{request.definitions, request.Items})))
	return base64.StdEncoding.EncodeToString(digest[:])
}

// sign notes all that an answer can be known by when it comes back. The OpenAI
// protocol carries no thinking, and some hosts drop it.
func (b *binding) sign(request *Request, answer Answer) {
	if b.answered == nil {
		b.answered, b.folded = map[string]*Request{}, map[string]bool{}
	}
	if request.Side || answer.Overflow {
		return
	}
	b.answered[signatureOf(request)] = request
	for _, call := range answer.Calls {
		b.answered[plainID(call.ID)] = request
	}
	if strings.HasPrefix(answer.Text, closing) {
		b.answered[answer.Text] = request
	}
	for _, item := range request.Items {
		if item.Role == RoleResult && len(dedup.MarkerIDs(item.Text)) > 0 {
			b.folded[plainID(item.CallID)] = true
		}
	}
}

// check sets the request's Previous and Fault.
func (b *binding) check(request *Request) {
	if request.Side {
		return
	}
	signs := slices.Clone(request.Signatures)
	for _, item := range request.Items {
		switch item.Role {
		case RoleCall:
			signs = append(signs, plainID(item.CallID))
		case RoleAssistant:
			signs = append(signs, item.Text)
		}
	}
	for _, sign := range signs {
		earlier := b.answered[sign]
		if earlier != nil && (request.Previous == nil || earlier.number > request.Previous.number) {
			request.Previous = earlier
		}
	}
	switch {
	case request.Previous == nil:
	case b.retires:
		request.Fault = b.voidThinking(request)
	default:
		request.Fault = b.changeByIbid(request.Previous, request)
	}
}

// voidThinking describes the first thinking that a current Claude model would refuse: what came before
// it has changed, or other thinking has gone from between two that remain.
func (b *binding) voidThinking(request *Request) string {
	if !request.isAnthropic() {
		return ""
	}
	now := conversationOf(request)
	for i, signature := range request.Signatures {
		madeFor := b.answered[signature]
		if madeFor == nil {
			continue
		}
		then := conversationOf(madeFor)
		if len(then) > len(now) || !slices.EqualFunc(then, now[:len(then)], isSame) {
			return fmt.Sprintf("the thinking for request %d is bound to other messages", madeFor.number)
		}
		// Claude Code itself sends the first request after a resume with no thinking, and the next with all.
		earlier := madeFor.Signatures
		if len(earlier) > 0 && !slices.Equal(earlier[max(len(earlier)-i, 0):], request.Signatures[:i]) {
			return fmt.Sprintf("the thinking for request %d followed other thinking", madeFor.number)
		}
	}
	return ""
}

// changeByIbid describes what ibid changed of the earlier request, if anything.
// Past the host's own first change, ibid may restore: that thinking is void anyway.
func (b *binding) changeByIbid(earlier, later *Request) string {
	if before, after := ownTools(earlier), ownTools(later); before != after {
		return fmt.Sprintf("ibid's tool changed from %q to %q", before, after)
	}
	hostChanged := false
	now := conversationOf(later)
	for at, before := range conversationOf(earlier) {
		if at < len(now) && isSame(before, now[at]) {
			continue
		}
		after, kept := later.Result(&Call{ID: before.CallID})
		if before.Role == RoleResult && kept {
			inPlace := !hostChanged && at < len(now) && now[at] == after
			// A host that changes a result cuts it, clears it, or rewords it around the markers.
			markers := dedup.MarkerIDs(before.Text)
			reworded := len(markers) > 0 && slices.Equal(markers, dedup.MarkerIDs(after.Text))
			byHost := reworded || len(after.Text) < len(before.Text)
			if gainsMarker(before, after) || inPlace && !byHost && b.folded[plainID(before.CallID)] {
				return fmt.Sprintf("the result of %s changed from\n%.300s\nto\n%.300s", before.CallID, before.Text, after.Text)
			}
		}
		hostChanged = true
	}
	return ""
}

// conversationOf leaves out the system's text. ibid has no part in it, and no source
// is lost when the host changes it.
func conversationOf(request *Request) []Item {
	return slices.DeleteFunc(slices.Clone(request.Items), func(item Item) bool { return item.Role == RoleSystem })
}

// isSame ignores how a host spells a call's id and arguments, which varies once it has stored them.
func isSame(a, b Item) bool {
	return a.Role == b.Role && plainID(a.CallID) == plainID(b.CallID) && (a.Role == RoleCall || a.Text == b.Text)
}

func gainsMarker(before, after Item) bool {
	had := dedup.MarkerIDs(before.Text)
	return slices.ContainsFunc(dedup.MarkerIDs(after.Text), func(id string) bool { return !slices.Contains(had, id) })
}

func ownTools(request *Request) string {
	var own []string
	for at, name := range request.Tools {
		if strings.Contains(name, "ibid") {
			own = append(own, request.definitions[at])
		}
	}
	return strings.Join(own, "\n")
}
