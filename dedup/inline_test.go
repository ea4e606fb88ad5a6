package dedup_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

// prose is so many made-up words, the same for the same seed.
func prose(seed uint64, words int) string {
	random := rand.New(rand.NewPCG(seed, 7))
	list := make([]string, words)
	for i := range list {
		for range 2 + random.IntN(2) {
			list[i] += string("bdfgklmnprst"[random.IntN(12)]) + string("aeiou"[random.IntN(5)])
		}
	}
	return strings.Join(list, " ") + "."
}

// unspaced is so many Han characters.
func unspaced(seed uint64, length int) string {
	random := rand.New(rand.NewPCG(seed, 9))
	var text strings.Builder
	for range length {
		text.WriteRune(rune(0x4e00 + random.IntN(3000)))
	}
	return text.String()
}

func TestAPassageIsFoldedInAnyLayoutAndItsLabelStays(t *testing.T) {
	for _, layout := range []string{
		"[%[1]d] %[2]s (%[3]s) %[4]s", "%[1]d. (%[3]s) %[2]s: %[4]s", "%[1]d. %[4]s [source: %[2]s] %[3]s",
		`<doc score="%[3]s" rank="%[1]d" id="%[2]s">%[4]s</doc>`, "{'n': %[1]d, 'score': %[3]s, 'id': '%[2]s', 'text': '%[4]s'}",
		"Hit %[1]d, %[3]s\nSource: %[2]s\n%[4]s\n", "Hit %[1]d, %[3]s\n%[2]s %[4]s\n", "%[1]d %[3]s\n%[4]s\nfrom %[2]s\n",
		"%[1]d,%[3]s,%[2]s,\"%[4]s\"", `{"n":%[1]d,"score":%[3]s,"id":"%[2]s","text":"%[4]s"}`,
	} {
		for name, passage := range map[string]string{"prose": prose(1, 150), "no spaces": unspaced(1, 300)} {
			const id = "notes/2026-03-01.md"
			r := newReader(fmt.Sprintf(layout, 1, id, "0.91", passage))
			r.options.KeepLabels, r.options.Prefixes = true, &dedup.Prefixes{}
			got, references := r.fold(t, fmt.Sprintf(layout, 4, id, "0.47", passage))
			if len(references) != 1 || len(got) > len(passage)/3 {
				t.Errorf("%s in %q: %s", name, layout, got)
				continue
			}
			if visible := strings.Replace(got, references[0].Marker(testID), "", 1); !strings.Contains(visible, id) || !strings.Contains(visible, "0.47") {
				t.Errorf("%s in %q: the label is hidden in %s", name, layout, got)
			}
		}
	}
}

func TestAHitWithLabelsOfItsOwnFoldsWhole(t *testing.T) {
	passage := "Set the limit in config/app.toml:\nmax_rows = 500\n" + prose(1, 150) + "\nSince: v2.4.1"
	hits := func(score string) string {
		return `[{"path":"notes/limits.md","score":` + score + `,"text":` + quoted(passage) + `}]`
	}
	r := newReader(hits("0.91"))
	r.options.KeepLabels = true
	folded := marker(`4 lines as in Read f1, from "Set the limit"`)
	r.want(t, hits("0.47"), `[{"path":"notes/limits.md","score":0.47,"text":`+quoted(folded)+`}]`)
}

func TestMatchesInsideLines(t *testing.T) {
	head, middle, tail := prose(1, 40), "Shared words begin "+prose(2, 90)+" and here they stop.", prose(3, 40)
	folded := marker(`97 words as in Read f1, from "Shared words" to "here they stop."`)
	for _, c := range []matchCase{
		{"overlapping windows", head + " " + middle, middle + " " + tail, folded + " " + tail},
		{"in a JSON string", inJSON(head + " " + middle), inJSON("é\t" + middle + " " + tail), inJSON("é\t" + folded + " " + tail)},
		{"into a nested string", head + " " + middle, inJSON(inJSON(middle + " new")), inJSON(inJSON(folded + " new"))},
		{"in a record of a log", head + " " + middle, "{}\n" + inJSON(middle+" new"), "{}\n" + inJSON(folded+" new")},
		{"behind a line number", "7→" + head + " " + middle, "9→new " + middle, "9→new " + folded},
		{"a word that differs at each end", "unsure " + middle + " cart", "ensure " + middle + " care", "ensure " + folded + " care"},
		{"an escape that differs at each end", `\u00e9 ` + middle + ` \u00e9`, `\u01e9 ` + middle + ` \u00e8`, `\u01e9 ` + folded + ` \u00e8`},
		{"CRLF", "a " + middle + "\r\n", "b " + middle + "\r\n", "b " + folded + "\r\n"},
		{"within one line", "", "a " + middle + " b " + middle + " c", "a " + middle + " b " + strings.Replace(folded, "in Read f1", "above", 1) + " c"},
		{"a short fact", "1. " + prose(4, 30), "2. " + prose(4, 30), "2. " + prose(4, 30)},
		{"a changed line of a diff", "a " + middle, "@@ -1 +1 @@\n+b " + middle, "@@ -1 +1 @@\n+b " + middle},
		{"beside a reminder", "a " + middle, "<system-reminder>b " + middle + "</system-reminder>", "<system-reminder>b " + middle + "</system-reminder>"},
	} {
		t.Run(c.name, func(t *testing.T) { newReader(c.source).want(t, c.result, c.want) })
	}
}

func TestAnEditedWordInALongLineStaysVisible(t *testing.T) {
	before, after := prose(1, 90), prose(2, 90)
	got, references := newReader(before+" always "+after).fold(t, before+" never "+after)
	if len(references) != 2 || !strings.Contains(got, "] never [") {
		t.Errorf("got %s", got)
	}
}

func TestAQuoteInsideALineLeadsToOnePassage(t *testing.T) {
	const title = "The same long title stands before every passage that was cut from this one document: "
	first, second := title+prose(1, 120), title+prose(2, 120)
	got, _ := newReader("1 "+first+"\n2 "+second).fold(t, "5 "+second)
	if !strings.Contains(got, strings.Fields(second)[len(strings.Fields(title))]) {
		t.Errorf("the quote fits both passages: %s", got)
	}
}

func TestNoMarkerLeadsToTextThatWasFolded(t *testing.T) {
	known, fresh := prose(1, 90), prose(2, 90)
	// The check inside fold fails if the second line's marker stands for all of the first.
	if _, references := newReader("a "+known).fold(t, "b "+known+" "+fresh+"\nc "+known+" "+fresh); len(references) != 3 {
		t.Errorf("%d references", len(references))
	}
}

func TestASourceThatCannotBeToldApartIsNotUsed(t *testing.T) {
	file := join(code(1, 10))
	for other, wantMisleads := range map[string]bool{file: false, join(code(21, 30)): false, join(code(1, 10)[:9], code(40, 41)): true} {
		r := newReader(other, file)
		r.options.Identify = func(id dedup.SourceID, misleads func(dedup.SourceID) bool) (string, bool) {
			return "Read", !misleads(3 - id)
		}
		if _, references := r.fold(t, file); (len(references) == 0) != wantMisleads {
			t.Errorf("beside %.40q: %d references", other, len(references))
		}
	}
}

func TestWhatTheReaderCameToSeeStays(t *testing.T) {
	r, hunk := newReader(join(code(1, 40))), lines("@@ -1 +1 @@")
	small := join(hunk, prefixed("+", code(1, 15)))
	r.want(t, small, small)
	newReader(small).want(t, small, small)
	r.options.Keep = lines("value20 := compute", "one step")
	if got, references := r.fold(t, join(code(1, 40))); len(references) != 2 || !strings.Contains(got, "\n"+code(20, 20)[0]+"\n") {
		t.Errorf("got %s", got)
	}
}

// FuzzFoldInsideLines shows one passage twice, amid other text on its line.
func FuzzFoldInsideLines(f *testing.F) {
	for i, passage := range []string{prose(1, 90), unspaced(1, 200), strings.ReplaceAll(prose(2, 90), "a ", `a\n\'é😀 `), prose(3, 60) + "\n" + prose(4, 60)} {
		for wrapper := range uint8(len(wrappers)) {
			f.Add(passage, "[1] (0.9) ", "id=7>x", "</doc>", uint8(i), wrapper, 8*wrapper)
		}
	}
	f.Fuzz(func(t *testing.T, passage, before, otherBefore, after string, dress, wrapper, flags uint8) {
		wrap := func(text string) string {
			return wrappers[int(wrapper)%len(wrappers)](dresses[int(dress)%len(dresses)](text))
		}
		source, result := before+passage+after, otherBefore+passage+before
		r := readerWith(flags, wrap(source))
		r.options.KeepLabels = flags&1 == 0
		r.fold(t, wrap(result))
		readerWith(flags).fold(t, wrap(source+" "+result+passage))
	})
}
