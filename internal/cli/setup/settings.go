package setup

import (
	"cmp"
	"encoding/json"
	"path/filepath"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/textfile"
)

// SettingsName is the file, in a plugin's folder, that tells it where ibid is. A
// host is often started by a service manager, without the user's environment.
const SettingsName = "ibid.json"

type settings struct {
	Binary string `json:"binary"`
	Home   string `json:"home"`
	Remote
}

// Remote names a shared service.
type Remote struct {
	Address string `json:"address,omitempty"`
	Token   string `json:"token,omitempty"`
	CA      string `json:"ca,omitempty"`
}

// RemoteFromEnvironment reads IBID_ADDRESS, IBID_TOKEN and IBID_CA.
func RemoteFromEnvironment() Remote {
	r := Remote{Address: home.Address(), Token: home.Token(), CA: home.CAFile()}
	if absolute, err := filepath.Abs(r.CA); r.CA != "" && err == nil {
		r.CA = absolute
	}
	return r
}

// RecordedIn returns what the settings in a plugin's folder say. A missing or
// damaged file says nothing.
func RecordedIn(folder string) Remote { return settingsIn(folder).Remote }

func settingsIn(folder string) settings {
	data, _ := textfile.ReadFile(filepath.Join(folder, SettingsName))
	return parseSettings(data)
}

func parseSettings(data []byte) (found settings) {
	_ = json.Unmarshal(data, &found)
	return found
}

// Over fills r's gaps from what was recorded, unless that was for another address:
// one service's token is not sent to another. For the local service it gives nothing.
func (r Remote) Over(recorded Remote) Remote {
	switch {
	case r.Address == client.Local:
		return Remote{}
	case r.Address != "" && recorded.Address != "" && r.Address != recorded.Address:
		return r
	}
	return Remote{
		Address: cmp.Or(r.Address, recorded.Address),
		Token:   cmp.Or(r.Token, recorded.Token),
		CA:      cmp.Or(r.CA, recorded.CA),
	}
}

// Client is r as the Go client takes it.
func (r Remote) Client() client.Remote {
	return client.Remote{Address: cmp.Or(r.Address, client.Local), Token: r.Token, CAFile: r.CA}
}

// Settings returns the content of the settings file.
func (e Env) Settings() []byte {
	data, _ := json.MarshalIndent(settings{e.Binary, string(e.Home), e.Remote}, "", "  ") // strings always encode
	return append(data, '\n')
}

// WriteSettings plans the settings in a plugin's folder. A shared service that is
// recorded there stays, so that an upgrade needs no token at hand.
func (p *Plan) WriteSettings(folder string, env Env) error {
	env.Remote = env.Remote.Over(RecordedIn(folder))
	p.Changes = append(p.Changes, Change{Path: filepath.Join(folder, SettingsName), Data: env.Settings(), Private: true})
	if env.Remote.Address != "" {
		p.Note("The plugin uses the service at " + env.Remote.Address +
			", which ibid's config here and ibid pause do not reach. To go back to your own, install with IBID_ADDRESS=local.")
	}
	return env.Remote.Client().Check()
}

// Remote returns the shared service in the settings that p writes.
func (p *Plan) Remote() Remote {
	for _, change := range p.Changes {
		if filepath.Base(change.Path) == SettingsName {
			return parseSettings(change.Data).Remote
		}
	}
	return Remote{}
}
