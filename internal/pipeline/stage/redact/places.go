package redact

import (
	"regexp"
	"strings"
	"sync"
)

const (
	keyTitle = `[ A-Z0-9]* PRIVATE KEY(?: BLOCK)?-----`
	keyLine  = `[A-Za-z0-9+/=]{40,}`
	// lineBreak takes in a line number or a search hit's path.
	lineBreak = `[^\n]{0,16}\n[^\n]{0,16}?\S*?`
	keyHeader = `(?:Proc-Type|DEK-Info|Version|Comment): [^\n]*`

	// headerSign stands between a header's name and its value, on the wire, in JSON or in code.
	headerSign = `["'\]]{0,2}[ \t]{0,8}(?::|=>?|,)[ \t]{0,24}\[?[bf]?["'\x60]?`
	// sameCommand runs on to an option, also across continued lines.
	sameCommand = `\b(?:[^\n|]|\\\r?\n|\n[ \t]*-)*?\s+`
	argument    = `(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'\x60;]+))`
	urlByte     = `[^\s"'\x60<>\\]`
)

// placeRules know a secret by where it stands, whatever its form.
func placeRules() []*rule {
	cutKey := rule{id: "private-key", keywords: []string{"private key-----", "private key block-----"}}
	return []*rule{
		// The maintained rule needs both ends of a private key.
		cutKey.matching(`-----BEGIN` + keyTitle +
			`((?:` + lineBreak + keyHeader + `)*(?:` + lineBreak + `)?(?:` + lineBreak + keyLine + `)+)`),
		cutKey.matching(`((?:` + keyLine + lineBreak + `)+(?:` + lineBreak + `){0,2})-----END` + keyTitle),

		rule{id: "url-password", keywords: []string{"://"}, within: urlSecrets}.
			matching(`://(` + urlByte + `+@)[\w\[$%{/]`),
		password("url-password", "@tcp(", "@unix(").matching(`\w:(` + urlByte + `+)@(?:tcp|unix)\(`),
		password("url-password", "jdbc:oracle:").matching(`jdbc:oracle:\w{1,8}:\w{1,64}/(` + urlByte + `+)@`),
		rule{id: "url-signature", keywords: []string{"sig=", "signature="}, accepts: isLongRandom}.
			matching(`(?i)(?:[?&;]sig|[?&;-]signature|, ?signature)="?([\w%+/=-]{20,700})`),

		rule{id: "authorization", keywords: []string{"authorization"}, accepts: isCredential}.
			matching(`(?i)authorization` + headerSign + `(?:[a-z][a-z-]{1,15} {1,4})?([\w+/=~%:|.-]{6,})`),
		password("authorization", "authorization").
			matching(`(?i)authorization` + headerSign + `(?:basic|bearer) ([\w+/=~.-]{8,})(?:["'\x60\r\n]|$)`),
		rule{id: "authorization", keywords: []string{"bearer "}, accepts: isLongRandom}.
			matching(`(?i)\bbearer ([\w+/=~%.-]{16,})`),
		rule{id: "authorization", keywords: []string{"digest "}}.
			matching(`Digest [^\n]+?response="([0-9a-f]{32,64})"`),
		rule{id: "cookie", keywords: []string{"cookie"}, within: cookieValues}.
			matching(`(?i)cookie(?:` + headerSign + `| ["']?)([\w.-]+(?:="[^"\n]*"|=)(?:="[^"\n]*"|[^\n"'\\])*)`),
		rule{id: "cookie", keywords: []string{"curl "}, within: cookieValues}.
			matching(`\bcurl` + sameCommand + `-b ` + argument),

		password("command-password", "curl ", "curl.exe ").matching(`\bcurl` + sameCommand +
			`(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])(?:"[^":\n]*:([^"\n]+)"|'[^':\n]*:([^'\n]+)'|[^\s:]*:` +
			argument + `)`),
		rule{id: "command-password", keywords: []string{"curl "}, accepts: isLongRandom}.
			matching(`\bcurl` + sameCommand + `(?:-u ?|--user[ =])["']?([\w-]{16,256}):`),
		password("command-password", "mysql ", "mysqldump ", "mysqladmin ", "mariadb ").
			matching(`\b(?:mysql|mysqldump|mysqladmin|mariadb) (?:[^\n|;&]*? )?-p` + argument),
		password("command-password", "sshpass ", "mongosh ", "docker login", "podman login", "az login", "oc login",
			"redis-cli ").matching(
			`\b(?:(?:sshpass|mongosh|(?:docker|podman|az|oc) login) (?:[^\n|;&]*? )??-p|` +
				`redis-cli (?:[^\n|;&]*? )?-a) ` + argument),
		password("netrc-password", "machine ").
			matching(`\bmachine \S+\s{1,9}login \S+\s{1,9}password (\S+)`),
		password("sql-password", "identified ", "password '").
			matching(`(?i)\b(?:identified (?:with \w{1,32} )?by|(?:with|login|encrypted) password) '([^'\n]+)'`),

		rule{id: "kubernetes-secret", keywords: []string{"kind: secret", `"kind": "secret"`, `"kind":"secret"`},
			within: secretData}.matching(`(?s).+`),
	}
}

func password(id string, keywords ...string) rule {
	return rule{id: id, keywords: keywords, accepts: func(secret string) bool { return !isStandIn(secret) }}
}

func isLongRandom(value string) bool { return isRandom(value, oddIfUnexpected/2) }

// isCredential allows for the forms ID:KEY and ID|KEY.
func isCredential(value string) bool {
	return isRandom(strings.NewReplacer(":", "/", "|", "/").Replace(value), oddIfUnexpected/3)
}

var hostAndPort = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\[|[^:@]*[/?#]|[^:@]*:(?:\d{1,5}|\$[A-Z_]+|\$?\{[^/@]*\}|%[dsv])[/?#,])`)
})

// urlSecrets takes what follows "://", which may be a list of URLs.
func urlSecrets(text string) (found []span) {
	start := 0
	for url := range strings.SplitSeq(text, "://") {
		if strings.Contains(url, "@") && !hostAndPort().MatchString(url) {
			found = appendShifted(found, userSecrets(url), start, "")
		}
		start += len(url) + len("://")
	}
	return found
}

// userSecrets finds a password, or a token in the user's place. People leave "/", "#"
// and "@" in a password unescaped, so net/url would not do.
func userSecrets(url string) (found []span) {
	end := strings.IndexByte(url, '@')
	host, _, _ := strings.Cut(url[end:], "/")
	end += strings.LastIndexByte(host, '@')
	user, secret, _ := strings.Cut(url[:end], ":")
	if len(user) >= 20 && isRandom(user, oddIfUnexpected) {
		found = append(found, span{end: len(user)})
	}
	if !isStandIn(secret) {
		found = append(found, span{start: len(user) + 1, end: end})
	}
	return found
}

var cookiePair = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w.-]="?([\w+/=~%:|.-]{12,})`) })

// cookieValues leaves settings such as lang=en and the cookie's own attributes.
func cookieValues(text string) (found []span) {
	for _, groups := range cookiePair().FindAllStringSubmatchIndex(text, -1) {
		if isCredential(text[groups[2]:groups[3]]) {
			found = append(found, span{start: groups[2], end: groups[3]})
		}
	}
	return found
}
