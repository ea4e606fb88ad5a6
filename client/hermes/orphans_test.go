//go:build hosts

package hermes

import (
	"encoding/json"
	"strings"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/testing/hosttest"
)

// orphan is a folded result whose source a compaction has taken.
type orphan struct {
	file   hosttest.File
	folded *hosttest.Call
}

// makeOrphan ends with the request that loses the source.
func makeOrphan(s scene, beforeCompaction func()) orphan {
	f := s.File("a.txt", 60)
	source, folded := s.Cat(f, 0), s.Cat(f, 1)
	s.Turn()
	s.Turn(do(source))
	s.hermes.pad(s.T)
	s.Turn(do(folded))
	s.WantFolded(folded, f)
	beforeCompaction()
	s.hermes.do(s.T, "compact")
	s.Say(s.T, "draft-wording "+s.Model.Script().Prompt)

	request := s.lastRequest()
	if item, _ := request.Result(source); strings.Contains(item.Text, f.Lines[30]) {
		s.T.Fatal("the source is still there, so this proves nothing")
	}
	if request.Has("draft-wording") || !request.Has("final-wording") {
		s.T.Error("another plugin's change to the request was undone")
	}
	return orphan{f, folded}
}

func (s scene) wantRestored(o orphan, when string) {
	s.T.Helper()
	var restored struct{ Output string }
	item, _ := s.lastRequest().Result(o.folded)
	if err := json.Unmarshal([]byte(item.Text), &restored); err != nil || restored.Output+"\n" != o.file.Text() {
		s.T.Errorf("the orphan is not restored %s (%v):\n%.500s", when, err, item.Text)
	}
}

func orphanWhileDown(s scene) {
	s.wantRestored(makeOrphan(s, func() { s.Break(s.T) }), "as its source goes")
}

func restoredOrphanStays(s scene) {
	o := makeOrphan(s, func() {})
	s.wantRestored(o, "as its source goes")

	s.Ibid(s.T, "pause")
	s.Turn(do(s.Cat(o.file, 2)))
	s.Ibid(s.T, "resume")
	s.Turn()
	s.wantRestored(o, "after a pause, in which its text came again")

	mend := s.Break(s.T)
	s.Resume(s.T)
	s.Turn()
	s.wantRestored(o, "after a restart without the service")
	mend()
	s.Turn()
	s.wantRestored(o, "once the service is back")
}

// A new process without the service does not have the text when the source goes.
func missedOrphanStays(s scene) {
	s.AllowOrphans = true
	var mend func()
	o := makeOrphan(s, func() {
		mend = s.Break(s.T)
		s.Resume(s.T)
	})
	mend()
	s.Turn()
	if item, _ := s.lastRequest().Result(o.folded); len(dedup.MarkerIDs(item.Text)) == 0 {
		s.T.Errorf("the orphan was restored too late:\n%.500s", item.Text)
	}
}
