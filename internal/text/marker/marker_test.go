package marker

import (
	"slices"
	"testing"
)

const someID = "123456789012"

func TestFormsKeepTheirBytes(t *testing.T) {
	const tail = ". To get the text, pass the id to the ibid_expand tool or run: ibid expand 123456789012]"
	for _, c := range [][2]string{
		{Format(someID, "x", NoIntroduction), "[ibid 123456789012: x]"},
		{Format(someID, "x", FoldIntroduction), "[ibid 123456789012: x. The file or output is intact, only this view skips the repeat" + tail},
		{Format(someID, "x", GapIntroduction), "[ibid 123456789012: x. The file or output is intact, only this view is shortened" + tail},
		{Cut, "[ibid 000000000000: cut]"},
		{Placeholder("pattern"), "[ibid redacted: pattern]"},
		{Note("two\n words"), "[ibid note: two words]"},
	} {
		if c[0] != c[1] {
			t.Errorf("got  %s\nwant %s", c[0], c[1])
		}
	}
}

func TestReading(t *testing.T) {
	plain := Format(someID, "x", NoIntroduction)
	for _, c := range []struct {
		text       string
		ids        []string
		whole      string
		introduces bool
	}{
		{plain, []string{someID}, someID, false},
		{Format(someID, "x", FoldIntroduction), []string{someID}, someID, true},
		{Format(someID, "x", GapIntroduction), []string{someID}, someID, false},
		{"see " + plain, []string{someID}, "", false},
		{plain + "\n[1]", []string{someID}, "", false},
		{plain + plain, []string{someID, someID}, "", false},
		{Format("12345678901", "x", NoIntroduction), nil, "", false},
		{Placeholder("pattern") + Note("x") + string(FoldIntroduction), nil, "", false},
	} {
		if !slices.Equal(IDs(c.text), c.ids) || Whole(c.text) != c.whole || Introduces(c.text) != c.introduces {
			t.Errorf("%q: ids %q, whole %q, introduces %v", c.text, IDs(c.text), Whole(c.text), Introduces(c.text))
		}
	}
}
