package dedup_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

func TestAHeadingStaysWithTheRestOfItsGroup(t *testing.T) {
	for heading, member := range map[string]string{"src/%c.go:\n": "%d:%s\n", "src/%c/\n": " file%d_%s.go\n"} {
		group := func(name rune, members int) string {
			text := fmt.Sprintf(heading, name)
			for i := range members {
				text += fmt.Sprintf(member, 7*(i+1), strings.Repeat(string(name)+"_word", 9))
			}
			return text
		}
		var index dedup.Index
		index.Add(1, group('a', 9)+group('b', 2))
		result := group('a', 9) + group('b', 3)
		references := index.Fold([]string{result}, dedup.Options{
			Count: func(text string) int { return len(text) / 4 }, Name: func(dedup.SourceID) string { return "grep" },
		})
		if len(references) == 0 {
			t.Fatal("nothing was folded")
		}
		for _, r := range references {
			if strings.Contains(result[r.Start:r.End]+"\n", group('b', 0)) {
				t.Errorf("a heading went with %q", result[r.Start:r.End])
			}
		}
	}
}
