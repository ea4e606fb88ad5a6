package redact

import (
	"regexp"
	"strings"
	"testing"
)

// In each text, the secrets stand between ‹ and ›.
func TestExactlyTheSecretIsHidden(t *testing.T) {
	key := random(32)
	for _, marked := range []string{
		"DATABASE_URL=postgres://shop:‹tr0ub4dor›@db.example:5432/shop?user=a@b",
		"amqp://guest:‹p/w#rd@x›@mq/ and postgres://postgres:‹postgres›@db/postgres",
		"mongodb://a:‹first1›@one/,mongodb://b:‹second2›@two/",
		"https://‹" + key + "›@git.example/a.git",
		"jdbc:oracle:thin:scott/‹tiger›@db:1521:x",
		"https://a.example/b?sv=2020&sig=‹" + key + "%3D›&sp=r",
		"Authorization: Basic ‹dXNlcjpwYXNz›\nAccept: */*",
		`Authorization: Digest username="me", response="‹6629fae49393a05397450978507c4ef1›"`,
		"Set-Cookie: sid=‹" + key + "›; Domain=accounts.example.com; SameSite=Lax",
		"curl -u a:‹first1› one; curl -su b:‹second2› two",
		"curl -u ‹" + key + "›: https://a.example",
		"sshpass -p ‹opensesame› ssh -p 2222 host",
		"DB_PASSWORD=‹sunshine›\nDB_USER=app",
		"DB_PASSWORD=‹пароль›",
		"JWT_SECRET='‹keyboard cat›'",
		`{"password": "‹ab\"cd12!x›", "user": "me"}`,
		"api_key = ‹" + key[:12] + "false" + key[12:] + "test›",
		"BOT_TOKEN=‹4821:" + key + "›\nsecretvalue = ‹" + random(30) + "›",
		`api_key = "‹` + key[:9] + "&!" + key[9:] + `›"`,
		"api_key:\n  ‹" + key + "›",
		"call(token=‹" + key + "›, retries=3)",
		"data:\n  user: ‹YWRtaW4=›\n  dsn: ‹c2hvcA==›\nkind: Secret\nmetadata:\n  name: shop\n" +
			"---\nkind: ConfigMap\ndata:\n  mode: production\n",
	} {
		var want strings.Builder
		for i, part := range strings.Split(strings.ReplaceAll(marked, "›", "‹"), "‹") {
			want.WriteString([]string{part, "…"}[i%2])
		}
		got := New().Text(strings.NewReplacer("‹", "", "›", "").Replace(marked))
		if shown := placeholder.ReplaceAllString(got, "…"); shown != want.String() {
			t.Errorf("got  %s\nwant %s", shown, &want)
		}
		if again := New().Text(got); again != got {
			t.Errorf("%s became %s", got, again)
		}
	}
}

func TestCodeAndStandInsAreLeftAlone(t *testing.T) {
	for _, text := range []string{
		"signing_key: Ed448PrivateKey", "secret: X25519StaticSecret", "private_key = Secp256k1PrivateKey",
		"key := x509.MarshalPKCS8PrivateKey(k)", "token: OAuth2AccessTokenV2,", "api_key: Base64EncodedString",
		"password: string", "password = password2", "Password: cfg.DB2Password,", "connect(password=password)",
		`password = os.environ["DB_PASSWORD"]`, "DB_PASSWORD=${DB_PASSWORD}", "DB_PASSWORD=$(cat /run/secrets/db)",
		"DB_PASSWORD=your_password_here", "DB_PASSWORD=\nDB_HOST=db1.example", `password_field = "user_password"`,
		`"password": "Passwort"`, `password: "{{ vault_db_password }}"`, `env = append(env, "DB_PASSWORD="+given)`,
		"PASSWORD_FILE=/run/secrets/db1", "PWD=/data/x86_64/r2d2", "max_tokens = 1234567890",
		"--- PASS: TestP256AndX25519/k3x9",
		"postgres://user:password@localhost/db", "postgres://%s:%s@%s/db", "https://a.example:8443/@me",
		"ssh://git@a.example:22/b",
		"https://registry.example/@scope/name", "http://[::1]:80/a@b", "Authorization: Bearer $TOKEN",
		"Authorization: Bearer <token>",
		"Authorization: required for every request", "docker run -u 1000:1000 image", "mysql -u root -p shop",
		"public_key = " + random(32), "cache_key = " + random(32), "commit 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b",
		"use(s.maxConcurrentStreamsSeen, 1)", "--password PASSWORD  the password to use",
	} {
		if got := New().Text(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestARuleForSomeFilesAppliesOnlyToThem(t *testing.T) {
	const text = `password = "unguessable"`
	for path, want := range map[string]bool{"infra/main.tf": true, "forms.py": false, "": false} {
		if got := New().For(path).Finds(text); got != want {
			t.Errorf("%q: found %v", path, got)
		}
	}
}

func TestAnInlineImageIsLeftAloneAndASecretBesideItIsNot(t *testing.T) {
	image := `<img src="data:image/png;base64,` + drawn(base62+"+/", 200_000)(seeded(1)) + `"> `
	if got := New().Text(image + token); got != image+"[ibid redacted: github-pat]" {
		t.Errorf("%d placeholders", strings.Count(got, "[ibid redacted: "))
	}
}

var placeholder = regexp.MustCompile(`\[ibid redacted: [\w-]+\]`)
