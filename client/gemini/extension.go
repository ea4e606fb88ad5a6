package gemini

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/cli/setup/jsonedit"
	"github.com/ibid/ibid/internal/text/jsonx"
)

const (
	extensionName = "ibid-run"
	// hookMilliseconds is only a backstop: the hook keeps its own deadline.
	hookMilliseconds = 60_000

	// These notes in the extension's folder say what a run did to the user's settings.
	addedLogin   = "added-login"
	madeSettings = "made-settings"
)

// handedOver are the variables that the expand tool needs. The host keeps a token from
// a server that does not ask for it.
var handedOver = []string{"IBID_HOME", "IBID_ADDRESS", "IBID_TOKEN", "IBID_CA", "IBID_TIMEOUT_MS"}

// extension carries the expand tool and the marker guard. Gemini CLI has no flag for either, and
// reads a settings file named in a variable only if root owns it. So the extension lies among the
// user's own for as long as any run lasts. It holds no address and no secret.
type extension struct{ home string }

func extensionIn(home string) extension { return extension{home} }

func (e extension) folder() string {
	return filepath.Join(e.home, configFolder, "extensions", extensionName)
}

func (e extension) path(name ...string) string {
	return filepath.Join(e.folder(), filepath.Join(name...))
}

// lock is on the host's folder itself, so that no file of ours stays behind. Each run holds it shared.
func (e extension) lock() *flock.Flock {
	return flock.New(filepath.Join(e.home, configFolder), flock.SetFlag(os.O_RDONLY))
}

// hold keeps other runs from removing the extension. The last to release it removes it.
func (e extension) hold() (release func() error, err error) {
	lock := e.lock()
	if err := os.MkdirAll(lock.Path(), 0o700); err != nil {
		return nil, err
	}
	if err := lock.RLock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() error { return errors.Join(lock.Unlock(), e.removeIfUnused()) }, nil
}

func (e extension) isAbandoned() bool {
	lock := e.lock()
	defer lock.Close()
	isUnused, _ := lock.TryLock() // without the host's folder there is no extension
	return isUnused && setup.Exists(e.folder())
}

func (e extension) write(run *setup.Run, withLogin bool) error {
	if strings.Contains(run.Binary+string(run.Home), "$") {
		return fmt.Errorf(`the host would expand the "$" in %s or %s: use other paths`, run.Binary, run.Home)
	}
	var plan setup.Plan
	guard := object{"name": "ibid", "type": "command", "command": run.HookCommand(name), "timeout": hookMilliseconds}
	plan.Write(e.path("hooks", "hooks.json"), encode(object{"hooks": object{
		"BeforeTool": []object{{"hooks": []object{guard}}},
	}}))
	plan.Write(e.path("gemini-extension.json"), manifest(run.MCPServer()))
	if withLogin {
		if err := e.planLogin(&plan); err != nil {
			return err
		}
	}
	return plan.Apply(io.Discard)
}

func manifest(server setup.MCPServer) []byte {
	variables := object{}
	for _, variable := range handedOver {
		variables[variable] = "${" + variable + ":-}"
	}
	return encode(object{
		"name": extensionName, "version": "1.0.0", "description": "Lasts as long as ibid run",
		"mcpServers": object{"ibid": object{"command": server.Command, "args": server.Args, "env": variables}},
	})
}

func encode(value object) []byte {
	data, _ := json.Marshal(value, jsonx.Lenient, json.Deterministic(true)) // strings and numbers always encode
	return data
}

func (e extension) planLogin(plan *setup.Plan) error {
	path := settingsPath(e.home)
	plan.Write(e.path(addedLogin), nil)
	if !setup.Exists(path) {
		plan.Write(e.path(madeSettings), nil)
	}
	return plan.EditJSON(path, func(user *jsonedit.Doc) error { return user.Set(keyLogin, loginKey...) })
}

func (e extension) removeIfUnused() error {
	lock := e.lock()
	defer lock.Close()
	if isUnused, err := lock.TryLock(); !isUnused {
		return err
	}
	var plan setup.Plan
	if setup.Exists(e.path(addedLogin)) {
		if err := e.planNoLogin(&plan); err != nil {
			return err
		}
	}
	plan.Remove(e.folder())
	err := plan.Apply(io.Discard)
	_ = os.Remove(filepath.Dir(e.folder())) // it stays if the user has extensions
	return err
}

// planNoLogin keeps whatever the user has changed during the run, another login too.
func (e extension) planNoLogin(plan *setup.Plan) error {
	path := settingsPath(e.home)
	isEmpty := false
	err := plan.EditJSON(path, func(user *jsonedit.Doc) error {
		if login, _ := user.Get(loginKey...); login == keyLogin {
			user.Delete(loginKey...)
			user.DeleteEmpty(loginKey[:len(loginKey)-1]...)
		}
		all, _ := user.Get()
		isEmpty = len(all.(object)) == 0
		return nil
	})
	if isEmpty && setup.Exists(e.path(madeSettings)) {
		plan.Remove(path)
	}
	return err
}
