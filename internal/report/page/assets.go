package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io/fs"
	"regexp"
	"sync"
)

var (
	//go:embed assets/page.html
	pageHTML markup
	//go:embed assets/details.html
	detailsHTML markup
	//go:embed assets/table.html
	tableHTML markup
	//go:embed assets/*.css assets/*.js
	assets embed.FS
)

var style = sync.OnceValue(func() markup {
	return joinAssets("base.css", "money.css", "charts.css", "explorer.css", "tables.css")
})

// script is all the modules as one, since the page can load no file. So their top-level names
// must differ, and each must follow those whose values it uses as it loads.
var script = sync.OnceValue(func() markup {
	modules := joinAssets("dom.js", "data.js", "address.js", "plot.js", "sizes.js", "days.js", "tables.js",
		"pickers.js", "list.js", "viewer.js", "main.js")
	imports := regexp.MustCompile(`(?m)^import \{[^}]*\} from "[^"]*";\r?\n`)
	return markup(imports.ReplaceAllString(string(modules), ""))
})

func joinAssets(names ...string) markup {
	var joined []byte
	for _, name := range names {
		content, err := fs.ReadFile(assets, "assets/"+name)
		if err != nil {
			panic(err) // it is built into the program
		}
		joined = append(joined, content...)
	}
	return markup(joined)
}

func hashOf(source markup) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
