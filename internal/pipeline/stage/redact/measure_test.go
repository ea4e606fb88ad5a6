package redact

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var (
	draws = flag.Int("draws", 10, "secrets to draw for each place and form")
	seed  = flag.Uint64("seed", 1, "seed of the drawn secrets")
	tree  = flag.String("tree", "", "folder of code in which to count what is hidden")
)

const (
	digits  = "0123456789"
	lower   = "abcdefghijklmnopqrstuvwxyz"
	base62  = digits + lower + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	hexa    = digits + "abcdef"
	symbols = "!#$%&*+-=?@^_"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

type form func(*rand.Rand) string

func drawn(alphabet string, size int) form {
	return func(source *rand.Rand) string {
		text := make([]byte, size)
		for i := range text {
			text[i] = alphabet[source.IntN(len(alphabet))]
		}
		return string(text)
	}
}

func uuid(source *rand.Rand) string {
	h := drawn(hexa, 32)(source)
	return strings.Join([]string{h[:8], h[8:12], h[12:16], h[16:20], h[20:]}, "-")
}

// chosen is a password as people make them up.
func chosen(source *rand.Rand) string {
	words := strings.Fields("Summer dragon Orange coffee Winter monkey Tiger purple Garden rocket")
	return fmt.Sprint(words[source.IntN(len(words))], source.IntN(9000)+10, []string{"", "!", "@x"}[source.IntN(3)])
}

var (
	keyForms = []form{
		drawn(base62, 16), drawn(base62, 32), drawn(hexa, 32), drawn(hexa, 64), drawn(digits+lower, 24),
		drawn(base62+"+/", 40), drawn(base62+"-_", 43), drawn(base62[10:], 32), uuid,
	}
	passwordForms = []form{drawn(base62, 10), drawn(base62, 20), drawn(hexa, 16), drawn(base62+symbols, 16), chosen}
)

// kinds has the forms of secret that are drawn, and the places where each is put.
var kinds = []struct {
	name   string
	forms  []form
	places []string
}{
	{"keys after a name", keyForms, []string{
		"api_key = %s", `api_key = "%s"`, "AWS_SECRET_ACCESS_KEY=%s", "aws_secret_access_key = %s", "export GH_TOKEN='%s'",
		`{"accessToken":"%s","n":1}`, "  client_secret: %s", `const apiKey: string = "%s";`, `apiToken := "%s"`,
		`'secret' => '%s',`, "<apiKey>%s</apiKey>", `<add key="ApiKey" value="%s" />`, "deploy --token %s --fast",
		"- name: API_KEY\n  value: %s", "GET /v1?api_key=%s&page=2", `Client(api_key="%s")`, "ENV SECRET_KEY %s",
		"AccountName=a;AccountKey=%s;EndpointSuffix=b", "MAPS_KEY=%s", "//registry.example/:_authToken=%s",
	}},
	{"passwords after a name", passwordForms, []string{
		"DB_PASSWORD=%s", `PGPASSWORD="%s" psql`, "  password: %s", `{"password": "%s"}`, `connect(passwd='%s')`,
		"spring.datasource.password=%s", "run --password=%s", "<password>%s</password>", "- MYSQL_PWD=%s",
		"Server=db;User Id=sa;Password=%s;Encrypt=true", "host=db user=app password=%s dbname=shop", "SMTP_PASS=%s",
	}},
	{"passwords in URLs and commands", passwordForms, []string{
		"postgres://app:%s@db.example/shop", "url: 'redis://:%s@cache:6379/0'", "origin https://me:%s@git.example/a.git",
		"app:%s@tcp(db:3306)/shop", "curl -s -u 'me:%s' https://a.example", "curl https://a.example \\\n  --user me:%s",
		"mysql -u root -p'%s' shop", "docker login -u me -p '%s' r.example", "machine a.example login me password %s",
		"CREATE USER app WITH PASSWORD '%s';",
	}},
	{"headers and cookies", keyForms, []string{
		"Authorization: Bearer %s", "> authorization: Basic %s", `{"Authorization": "Token %s"}`, "Authorization: %s",
		`req.Header.Set("Proxy-Authorization", "Bearer %s")`, "curl -H 'X-Api-Key: %s' a.example", "PRIVATE-TOKEN: %s",
		"Cookie: lang=en; sid=%s; theme=dark", "Set-Cookie: session=%s; Path=/; HttpOnly", "curl -b 'sid=%s' a.example",
	}},
	{"vendors' tokens", vendorForms, []string{
		"%s", "got %s, not that", "use(%s)", "It is %s.", "<td>%s</td>", `["%s"]`,
	}},
}

var vendorForms = []form{
	prefixed("ghp"+"_", drawn(base62, 36)), prefixed("glpat"+"-", drawn(base62, 20)),
	prefixed("npm"+"_", drawn(base62, 36)),
	prefixed("AKI"+"A", drawn(base62[36:]+"234567", 16)), prefixed("AIz"+"a", drawn(base62+"-_", 35)),
	prefixed("sk_"+"live_", drawn(base62, 24)), prefixed("hf"+"_", drawn(base62[10:], 34)),
	prefixed("dop_"+"v1_", drawn(hexa, 64)),
}

func prefixed(prefix string, rest form) form {
	return func(source *rand.Rand) string { return prefix + rest(source) }
}

// leaks reports whether any six characters in a row are left of a secret.
func leaks(text, secret string) bool {
	const run = 6
	for at := 0; at+run <= len(secret); at++ {
		if strings.Contains(text, secret[at:at+run]) {
			return true
		}
	}
	return false
}

// TestMisses gives the rates in docs/config.md. Every other secret is in a JSON string.
func TestMisses(t *testing.T) {
	source, r := seeded(*seed), New()
	for _, kind := range kinds {
		var total int
		var missed []string
		for _, place := range kind.places {
			for i := range *draws * len(kind.forms) {
				secret := kind.forms[i / *draws](source)
				text := "before\n" + fmt.Sprintf(place, secret) + "\nafter\n"
				if i%2 == 1 {
					text = wrap(text)
				}
				total++
				if leaks(r.Text(text), secret) {
					missed = append(missed, text)
				}
			}
		}
		t.Logf("%s: %d of %d missed (%.2f%%)", kind.name, len(missed), total, 100*float64(len(missed))/float64(total))
		if len(missed)*100 > total {
			t.Errorf("%s: over 1%% missed, such as %q", kind.name, missed[0])
		}
	}
}

// TestFalseHits lists and counts the lines that change in the code under -tree. It leaves
// out tests and their data, which are full of keys.
func TestFalseHits(t *testing.T) {
	if *tree == "" {
		t.Skip("it needs -tree")
	}
	var lines, changed int
	byRule := map[string]int{}
	for _, path := range sourcesIn(t, *tree) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !utf8.Valid(data) {
			continue
		}
		before := strings.Split(string(data), "\n")
		lines += len(before) - 1
		for i, after := range strings.Split(New().For(path).Text(string(data)), "\n") {
			if after != before[i] {
				changed++
				byRule[placeholder.FindString(after)]++
				t.Logf("%s:%d: %.160s", path, i+1, strings.TrimSpace(before[i]))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byRule)) {
		t.Logf("%d lines: %s", byRule[name], name)
	}
	t.Logf("%d of %d lines changed", changed, lines)
	if changed*10_000 > lines {
		t.Error("over one line in 10,000 changed")
	}
}

func sourcesIn(t *testing.T, root string) (paths []string) {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{"test", "tests", "testdata", "site-packages"}, entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular() && !strings.HasSuffix(path, "_test.go"):
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// BenchmarkText should give each text the same speed at both sizes.
func BenchmarkText(b *testing.B) {
	source := seeded(1)
	code, err := os.ReadFile("assigned.go")
	if err != nil {
		b.Fatal(err)
	}
	texts := map[string]string{
		"base64": drawn(base62+"+/", 4<<20)(source), "code": string(code), "names": "key token= password:",
		"chained": "key=",
		"urls":    "https://a.example/b?c=d,", "commands": "curl mysql cookie ", "secrets": "DB_PASSWORD=" + random(20) + "\n",
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		for _, size := range []int{1 << 20, 4 << 20} {
			text := strings.Repeat(texts[name], size/len(texts[name])+1)[:size]
			b.Run(fmt.Sprintf("%s/%dMB", name, size>>20), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					New().Text(text)
				}
			})
		}
	}
}
