package pipeline_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

var ordinal = regexp.MustCompile(`\b\d+(?:st|nd|rd|th)\b`)

// rivalVersion opens its body as every other version does, so a quote cannot tell them apart.
func rivalVersion(heading string, version int) string {
	return heading + strings.Repeat("[settings of the server]\n", 8) + file(fmt.Sprintf("v%d_", version), 30)
}

// holdVersions puts results of one call in the context, and returns them as a host lists them.
func (h *host) holdVersions(texts ...string) (items []*ibidv1.Item) {
	for i, text := range texts {
		item := shown(fmt.Sprint("v", i), text)
		item.Tool, item.Arguments = "Read", []byte(`{"path":"conf.ini"}`)
		items = append(items, item)
	}
	h.list(items...)
	return items
}

func rivalVersions(count int, heading func(version int) string) (texts []string) {
	for version := range count {
		texts = append(texts, rivalVersion(heading(version), version))
	}
	return texts
}

func noHeading(int) string { return "" }

// wordsFor returns the markers for a repeat of this version's body, which stays pending.
func (h *host) wordsFor(version int) string {
	h.Helper()
	_, reply := h.try(h.read(rivalVersion("", version)))
	var words strings.Builder
	for _, reference := range reply.References {
		words.Write(reference.Marker)
	}
	return words.String()
}

func TestANameStaysTrueWhenOlderResultsLeave(t *testing.T) {
	for version, want := range map[int]string{5: "the previous ", 4: "the 2nd previous ", 3: "the 3rd previous "} {
		for dropped := range 3 {
			h := newHost(t)
			items := h.holdVersions(rivalVersions(6, noHeading)...)
			h.list(items[dropped:]...)
			h.wantIn(h.wordsFor(version), want+"Read conf.ini")
		}
	}
}

func TestANameCountsNoFurtherThanThree(t *testing.T) {
	for version := range 3 {
		h := newHost(t)
		h.holdVersions(rivalVersions(6, noHeading)...)
		if words := h.wordsFor(version); ordinal.MatchString(words) || strings.Contains(words, "settings of") {
			t.Errorf("version %d of 6 is called %s", version, words)
		}
	}
}

func TestAQuoteThatFitsOneNamesakeNeedsNoCounting(t *testing.T) {
	h := newHost(t)
	h.holdVersions(file("a", 30), file("b", 30), file("c", 30))
	h.wantIn(output(h.send(h.read(file("a", 30)), folded)), "an earlier Read conf.ini")
}

func TestAFarNamesakeIsKnownByItsFirstWords(t *testing.T) {
	h := newHost(t)
	h.holdVersions(rivalVersions(6, func(version int) string { return fmt.Sprintf("revision%d of the settings\n", version) })...)
	h.wantIn(h.wordsFor(1), `Read conf.ini that begins "revision1 `)
}

func TestNothingIsCountedWhileANamesakeIsOnItsWay(t *testing.T) {
	for held := 1; held <= 2; held++ {
		h := newHost(t)
		h.holdVersions(rivalVersions(held, noHeading)...)
		h.send(h.call("Read", `{"path":"conf.ini"}`, file("other", 30)), noRepeat)
		if words := h.wordsFor(held - 1); strings.Contains(words, "previous") {
			t.Errorf("of %d held, the last is called %s", held, words)
		}
	}
}
