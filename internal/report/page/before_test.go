package page_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/report/page"
)

func command(session, line, text string) string {
	return inJSON(object{"session": session, "tool": "Bash", "call_id": line, "args": object{"command": line}, "text": text}) + "\n"
}

func TestWhatTidyRemovedIsToldFromWhatWasFolded(t *testing.T) {
	const bold, plain = "\x1b[1m", "\x1b[0m"
	styled := listing(10, 19) + "\n" + bold + listing(20, 20) + plain + "\n" + listing(21, 30) + "\n" + bold + "all counted" + plain
	html, err := os.ReadFile(writePage(t, command("s", "make", listing(1, 40))+command("s", "make all", styled)))
	check(t, err)
	before := contextsOn(t, html)[0][1].Before
	if before.Text != styled || !slices.Equal(before.marked("removed"), []string{bold, plain, bold, plain}) {
		t.Errorf("removed: %q", before.marked("removed"))
	}
	if got := strings.Join(before.marked("folded"), ""); got != listing(10, 30) {
		t.Errorf("folded: %q", got)
	}
}

func TestALiveReportPutsBackWhatLeanLeftOut(t *testing.T) {
	l := newLive(t, "lean")
	l.send("s", bash("count", listing(1, 900)))
	text := contextsOn(t, l.page(page.DefaultLimit, "s"))[0][0]
	var gaps []string
	for _, lead := range text.Leads {
		gaps = append(gaps, lead.Text)
	}
	removed := text.Before.marked("removed")
	if text.Before.Text != listing(1, 900) || len(gaps) == 0 || !slices.Equal(removed, gaps) {
		t.Errorf("%d gaps, and %d parts are marked as removed: %.200q", len(gaps), len(removed), removed)
	}
}

func TestLinesThatLeanOnlyThinnedAreNotShownTwice(t *testing.T) {
	l := newLive(t, "lean")
	l.send("s", bash("cat stock.txt", strings.ReplaceAll(listing(1, 40), "\n", "\n \t \t \n\t \t \n")))
	text := contextsOn(t, l.page(page.DefaultLimit, "s"))[0][0]
	if len(text.Leads) != 1 || !text.Leads[0].Gap || text.Before != nil {
		t.Errorf("got %+v\n%.300s", text, text.After.Text)
	}
}
