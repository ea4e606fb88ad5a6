package page

import "testing"

func TestTextStaysTextInMarkup(t *testing.T) {
	const row markup = `<p title="$name">$name $child</p>`
	got := row.fill(slots{"name": `"><b>&'$child`, "child": markup("<i>$text</i>").with("<$name>")})
	const name = `&#34;&gt;&lt;b&gt;&amp;&#39;$child`
	if want := markup(`<p title="` + name + `">` + name + ` <i>&lt;$name&gt;</i></p>`); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
