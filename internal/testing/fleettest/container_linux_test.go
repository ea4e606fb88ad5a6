//go:build fleet

package fleettest

import (
	"crypto/tls"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/testing/testbinary"
	"github.com/ibid/ibid/internal/testing/testcert"
	"github.com/ibid/ibid/internal/text/pemfile"
)

// contain makes $root a read-only file system with the program, the config and an empty $volume,
// and runs its arguments there as $user. Without real root, the user is one of a further namespace.
const contain = `
mount -t tmpfs -o mode=755 tmpfs "$root"
mkdir -p "$root/etc/ibid" "$root/var/lib/ibid"
install -m 755 "$program" "$root/ibid"
install -m 644 "$config" "$cert" "$key" "$root/etc/ibid"
[ -z "$volume" ] || mount -t tmpfs -o "mode=700,uid=$owner" tmpfs "$root$volume"
mount -o remount,ro "$root"
exec unshare --root "$root" $become "$@"
`

// instruction returns what follows each such instruction in the image's last stage.
func instruction(t *testing.T, name string) (found []string) {
	file := readFile(t, deploy+"Containerfile")
	lastStage := file[strings.LastIndex(file, "\nFROM "):]
	for _, match := range regexp.MustCompile(`(?m)^`+name+` (.*)`).FindAllStringSubmatch(lastStage, -1) {
		found = append(found, match[1])
	}
	return found
}

// inContainer runs the program as the Containerfile says, but on loopback.
func inContainer(t *testing.T, volume string, env ...string) (p *Process, address, ca string) {
	m, address := newMachine(t, ""), "127.0.0.1:"+FreePort(t)
	ca, key := testcert.Files(t)
	user, group, _ := strings.Cut(instruction(t, "USER")[0], ":")
	args, owner, become := []string{"--mount"}, user, "--setuid "+user+" --setgid "+group
	if os.Getuid() != 0 {
		args, owner, become = append(args, "--map-root-user"), "0", "--map-user "+user+" --map-group "+group
	}
	args = append(args, "sh", "-ec", contain, "sh")
	for _, name := range []string{"ENTRYPOINT", "CMD"} {
		var words []string
		Must(t, json.Unmarshal([]byte(instruction(t, name)[0]), &words))
		args = append(args, words...)
	}
	command := exec.Command("unshare", args...)
	command.Env = slices.Concat(instruction(t, "ENV"), env, []string{
		"IBID_SERVE_LISTEN=" + address, "PATH=" + os.Getenv("PATH"), "root=" + t.TempDir(), "program=" + testbinary.Path(t),
		"config=" + filepath.Join(m.home, "config.toml"), "cert=" + ca, "key=" + key,
		"volume=" + volume, "owner=" + owner, "become=" + become,
	})
	return Start(t, command, filepath.Join(t.TempDir(), "log")), address, ca
}

func TestDeployRunsUnprivilegedOnAReadOnlyFileSystem(t *testing.T) {
	t.Parallel()
	shared := "IBID_STORE=" + StartNode(t).URL()
	for name, c := range map[string]struct {
		volume string
		env    []string
	}{
		"bbolt in the volume":            {volume: instruction(t, "VOLUME")[0]},
		"Valkey and nothing to write to": {env: []string{shared}},
		"the config's folder as home":    {env: []string{shared, "IBID_HOME=/etc/ibid"}},
	} {
		t.Run(name, func(t *testing.T) {
			p, address, ca := inContainer(t, c.volume, c.env...)
			roots, err := pemfile.Roots(ca, "the CA")
			Must(t, err)
			web := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
			p.Await(t, func() error { return statusIs(web, "https://"+address+"/readyz", http.StatusOK) })

			remote := client.Remote{Address: "https://" + address, Token: token, CAFile: ca}
			member, err := client.New(client.Options{Home: testbinary.Home(t), Remote: remote, Timeout: Patience, ManualConfirm: true})
			Must(t, err)
			defer member.Close()
			a := newAgent(member, name)
			Must(t, a.playAll(t.Context(), slices.Collect(generate(1, 6))))
			wantExpansions(t, member, a.references())
			// On bbolt this writes a new file beside the store.
			_, err = member.ForgetAll(t.Context())
			Must(t, err)
			wantUnknown(t, member, a.references())

			status, err := member.Status(t.Context())
			Must(t, err)
			process := readFile(t, filepath.Join("/proc", strconv.Itoa(int(status.GetPid())), "status"))
			if strings.Contains(process, "Uid:\t0\t") || !strings.Contains(process, "CapEff:\t0000000000000000") {
				t.Errorf("it has privileges:\n%s", process)
			}
			if strings.Contains(p.Log(), `"level":"ERROR"`) {
				t.Error(p.Log())
			}
		})
	}

	t.Run("bbolt and nothing to write to", func(t *testing.T) {
		p, _, _ := inContainer(t, "")
		<-p.ended
		if !strings.Contains(p.Log(), "IBID_STORE must name a store elsewhere") {
			t.Error(p.Log())
		}
	})
}

func TestDeployComposeFileIsValid(t *testing.T) {
	t.Parallel()
	command := exec.Command("docker-compose", "--file", deploy+"compose.yaml", "--profile", "valkey", "config")
	command.Env = []string{"HOME=" + t.TempDir()}
	resolved := output(t, command)
	for _, want := range []string{"target: " + instruction(t, "VOLUME")[0], "target: " + instruction(t, "EXPOSE")[0], "noeviction"} {
		if !strings.Contains(resolved, want) {
			t.Errorf("%q is missing from:\n%s", want, resolved)
		}
	}
}
