//go:build browser

package page_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// manyReads has 400 results with no marker, and then two with one.
func manyReads() string {
	var events strings.Builder
	events.WriteString(result("s", "Read", "stock.txt", "𝄞\n"+listing(1, 90)))
	for i := range 400 {
		events.WriteString(result("s", "Read", fmt.Sprint("note", i), fmt.Sprint("nothing in ", i)))
	}
	events.WriteString(result("s", "Read", "part.txt", numbered(1, listing(500, 560)+"\n"+listing(60, 85))))
	return events.String() + result("s", "Read", "small.txt", listing(1, 12))
}

func TestAMarkerLeadsToItsSourceAndBack(t *testing.T) {
	b := open(t, writePage(t, manyReads()))
	b.wantText("#label", "part.txt")
	b.wantText("#before mark.folded", "shelf 70 holds")
	if strings.Contains(b.text("#after"), "shelf 70 holds") {
		t.Error("the text after still has the repeat")
	}

	b.click("#after .marker")
	for range 2 {
		b.wantText("#label", "Source: Read stock.txt")
		b.want(`document.querySelector("#after mark.source").textContent`, listing(60, 85))
		b.wantOnScreen("#after mark.source")
		b.reload()
	}
	b.travel(`back.click()`)
	b.wantText("#label", "part.txt")
	b.wantOnScreen("#after .marker")
}

func TestTheKeyboardReachesEveryMarker(t *testing.T) {
	b := open(t, writePage(t, manyReads()))
	b.press(kb.Tab, kb.Enter)
	b.want(`document.activeElement.id`, "marker-0")
	b.wantOnScreen("#marker-0")
	b.press(kb.Enter)
	b.wantText("#label", "Source: Read stock.txt")
	b.want(`document.activeElement.id`, "back")
	b.travel(`back.click()`)
	b.want(`document.activeElement.id`, "marker-0")

	b.eval(`next.focus()`)
	b.press(kb.Enter)
	b.wantText("#label", "small.txt")
	b.press(kb.Enter)
	b.wantText("#label", "part.txt")

	// Without the shortcut, the list is still one stop.
	b.eval(`skip.focus()`)
	for presses := 0; b.eval(`document.activeElement.id`) != "marker-0"; presses++ {
		if presses == 12 {
			t.Fatal("the marker is more than 12 presses of Tab away")
		}
		b.press(kb.Tab)
	}
	b.eval(`document.querySelector("#items [aria-current]").focus()`)
	b.press(kb.ArrowUp)
	b.wantText("#label", "note399")
}

func TestAPhoneKeepsItsPlace(t *testing.T) {
	b := open(t, writePage(t, manyReads()))
	b.show(375, "light")
	b.eval(`document.querySelector("#marker-0").scrollIntoView({block: "center"})`)
	const place = `Math.round(document.querySelector("#marker-0").getBoundingClientRect().top)`
	before := b.eval(place)
	for _, back := range []string{"back.click()", "history.back()"} {
		b.click("#marker-0")
		b.wantOnScreen("#after mark.source")
		b.wantOnScreen("#back")
		b.travel(back)
		b.want(place, before)
	}
}

func TestWhatTidyAndLeanRemovedIsShown(t *testing.T) {
	b := open(t, writePage(t, command("s", "make", "\x1b[1mshort\x1b[0m\n"+listing(1, 900)), `profile = "lean"`))
	b.want(`document.querySelector("#before mark.removed").textContent`, "\x1b[1m")
	b.want(`getComputedStyle(document.querySelector("#before mark.removed")).backgroundColor`, "rgb(251, 220, 220)")
	removed := b.text("#before mark.removed:nth-of-type(3)")
	if !strings.Contains(removed, "shelf") || strings.Contains(b.text("#after"), removed[:40]) {
		t.Errorf("marked as removed: %.200s", removed)
	}
	b.click("#after .marker")
	b.wantText("#label", "Left out of Bash")
	b.want(`document.querySelector("#before").textContent`, removed)
	b.wantOnScreen("#before")
}

func TestArgumentsAreReadable(t *testing.T) {
	arguments := object{"content": "say \"so\"\n" + listing(1, 40), "options": object{"mode": 644}}
	write := inJSON(object{"session": "s", "tool": "Write", "call_id": "w", "args": arguments, "text": "done"}) + "\n"
	b := open(t, writePage(t, write+result("s", "Read", "part.txt", listing(10, 30))))
	b.click("#after .marker")
	b.wantText("#label", "Source: Arguments of Write")
	b.want(`document.querySelector("#after").textContent`, "content:\nsay \"so\"\n"+listing(1, 40)+"\noptions.mode: 644\n")
	b.want(`document.querySelector("#after mark.source").textContent`, listing(10, 30))
}

func TestObservedTextIsHeadedByItsOwnSize(t *testing.T) {
	b := open(t, writePage(t, result("s", "Read", "a", listing(1, 40))+result("s", "Read", "b", listing(1, 40)), `profile = "observe"`))
	whole, folded, _ := strings.Cut(b.text("#items .saved"), " → ")
	b.want(`document.querySelector("#after").textContent`, listing(1, 40))
	b.want(`document.querySelector("#after-title").textContent`,
		"As delivered: "+whole+" tokens. Folding would have left an estimated "+folded+".")
}
