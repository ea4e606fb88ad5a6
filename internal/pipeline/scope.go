package pipeline

import (
	"cmp"
	"fmt"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/stage/command"
	"github.com/ibid/ibid/internal/pipeline/stage/redact"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/tokens"
)

const (
	defaultContext = "main"
	// maxHorizon bounds the index that a caller can have kept in memory. Only the config may pass it.
	maxHorizon = 2_000_000
)

// scope is whom a request is about, and under which settings: the request's own,
// or else the config's.
type scope struct {
	key      store.Key
	config   *config.Config
	settings *ibidv1.Settings
	// profile, if set, overrides the config and its rules.
	profile  config.Profile
	redactor *redact.Redactor
	counter  *tokens.Counter
	horizon  int64
	prune    *ibidv1.PruneRule
}

type scopedRequest interface {
	GetSession() string
	GetContext() string
	GetSettings() *ibidv1.Settings
}

func (p *Pipeline) newScope(tenant string, request scopedRequest) (scope, error) {
	settings, current := request.GetSettings(), p.config()
	s := scope{
		key: store.Key{
			Session: store.Session{Tenant: tenant, ID: request.GetSession()},
			Context: cmp.Or(request.GetContext(), defaultContext),
		},
		config: current, settings: settings, prune: settings.GetPrune(), redactor: current.Redactor(settings.GetRedact()),
		horizon: int64(cmp.Or(settings.GetHorizonTokens(), current.HorizonTokens)),
	}
	s.horizon = min(s.horizon, int64(max(maxHorizon, current.HorizonTokens)))
	if s.key.Session.ID == "" {
		return s, fmt.Errorf("%w: the session is missing", ErrInvalid)
	}
	if max(len(s.key.Session.ID), len(s.key.Context)) > ibidv1.MaxNameBytes {
		return s, fmt.Errorf("%w: a session or context name is over %d bytes", ErrInvalid, ibidv1.MaxNameBytes)
	}
	var err error
	if settings.GetProfile() != "" {
		err = s.profile.UnmarshalText([]byte(settings.GetProfile()))
	}
	if err == nil {
		s.counter, err = tokens.Load(cmp.Or(settings.GetEncoding(), string(current.Encoding)))
	}
	if err != nil {
		return s, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if current.Paused {
		s.profile = config.Observe
	}
	return s, nil
}

// readCall keeps a secret in the arguments out of the call's label.
func (s scope) readCall(tool string, arguments []byte) toolcall.Call {
	call := toolcall.Read(tool, arguments)
	if call.Label != call.Tool && s.redactor.Finds(string(arguments)) {
		call.Label = call.Tool
	}
	return call
}

func (s scope) policyFor(call toolcall.Call) config.Policy {
	policy := s.config.PolicyFor(call.Name, call.Path)
	policy.Profile = cmp.Or(s.profile, policy.Profile)
	return policy
}

// event begins what the user's command is told.
func (s scope) event(kind config.Event) command.Event {
	return command.Event{Event: kind, Host: s.settings.GetHost(), Session: s.key.Session.ID, Context: s.key.Context}
}

func (s scope) redacted(arguments []byte) []byte { return []byte(s.redactor.Text(string(arguments))) }
