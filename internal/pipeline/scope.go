package pipeline

import (
	"cmp"
	"fmt"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/probe"
	"github.com/ibid/ibid/internal/pipeline/stage/command"
	"github.com/ibid/ibid/internal/pipeline/stage/redact"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/tokens"
)

const (
	defaultContext = "main"
	// maxHorizon bounds the index that a caller can have kept in memory. Only the config may pass it.
	maxHorizon = 2_000_000
)

// scope is a request's settings, with the config's where the request has none.
type scope struct {
	header
	config *config.Config
	// profile, if set, overrides the config and its rules.
	profile  config.Profile
	redactor *redact.Redactor
	counter  *tokens.Counter
	prune    *PruneRule
	model    string
}

func (p *Pipeline) newScope(target Target) (*scope, error) {
	if err := checkNames(target); err != nil {
		return nil, err
	}
	settings, current := target.Settings, p.config().For(target.Tenant)
	horizon := cmp.Or(settings.HorizonTokens, current.HorizonTokens)
	s := &scope{
		header: header{
			key: store.Key{
				Session: store.Session{Tenant: target.Tenant, ID: target.Session},
				Context: cmp.Or(target.Context, defaultContext),
			},
			horizon: int64(min(horizon, max(maxHorizon, current.HorizonTokens))),
			host:    settings.Host,
			project: shortPath(settings.Project),
			window:  settings.WindowTokens,
		},
		config:   current,
		prune:    settings.Prune,
		model:    shortID(settings.Model),
		redactor: current.Redactor(settings.Redact),
	}
	if settings.Profile != "" {
		if err := s.profile.UnmarshalText([]byte(settings.Profile)); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
		}
	}
	if current.Paused {
		s.profile = config.Observe
	}
	if share := current.HoldoutPercent; share > 0 && !probe.Is(target.Session) {
		s.holdout = &stored.Holdout{Percent: uint32(share), HeldOut: share.Has(target.Session)}
	}
	var err error
	s.counter, err = tokens.Load(cmp.Or(settings.Encoding, string(current.Encoding)))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return s, nil
}

// readCall keeps a secret in the arguments out of the call's label.
func (s *scope) readCall(tool string, arguments []byte) toolcall.Call {
	call := toolcall.Read(tool, arguments)
	bare := toolcall.InertName(call.Tool)
	if call.Label != bare && s.redactor.Finds(string(arguments)) {
		call.Label = bare
	}
	return call
}

// ruled is what the config's rules say of a call, whatever the request asks for.
func (s *scope) ruled(call toolcall.Call) config.Policy {
	if !s.config.HasCommandRule() {
		return s.config.PolicyFor(call.Name, call.Path)
	}
	return s.config.PolicyFor(call.Name, call.Path, call.Commands()...)
}

func (s *scope) policyFor(call toolcall.Call) config.Policy {
	policy := s.ruled(call)
	if s.profile != "" {
		policy.Profile = s.profile
		policy.ChoseObserve = s.profile == config.Observe
	}
	// The user's command may be a guard, so it still runs.
	if s.holdout.GetHeldOut() {
		policy.Profile = config.Observe
	}
	return policy
}

// retires reports whether old results may be retired in this session.
func (s *scope) retires() bool {
	return s.config.Retire && cmp.Or(s.profile, s.config.Profile) != config.Observe && !s.holdout.GetHeldOut()
}

// retirable returns nil if the call's result must stay whole.
func (s *scope) retirable(call toolcall.Call, isError, untrusted bool) *stored.Retirable {
	policy := s.ruled(call)
	onlyWatched := policy.Profile == config.Observe && s.config.Profile != config.Observe
	if call.Expansion || call.Instructions || call.IsReadBack(s.host) || policy.Exempt || onlyWatched {
		return nil
	}
	return &stored.Retirable{IsError: isError, Untrusted: untrusted || call.Untrusted}
}

// event begins what the user's command is told.
func (s *scope) event(kind config.Event) command.Event {
	return command.Event{Event: kind, Host: s.host, Session: s.key.Session.ID, Context: s.key.Context}
}

func (s *scope) redacted(arguments []byte) []byte { return []byte(s.redactor.Text(string(arguments))) }
