package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"
)

const budgetTable = "budget"

// Tenant is one token's holder. Several entries may name one tenant, as when its
// token is being replaced.
type Tenant struct {
	Name  string      `toml:"name"`
	Token TokenDigest `toml:"token_sha256,omitempty"`
	// CallsPerSecond, unless zero, overrides the service's.
	CallsPerSecond uint32 `toml:"calls_per_second,omitempty"`
	// MaxMegabytes caps its stored text. Zero is no cap.
	MaxMegabytes uint32 `toml:"max_megabytes,omitempty"`

	// The rest hold for all of the tenant's tokens, so that a new one escapes no budget.
	// Read them through [Config.For].
	Profile        Profile `toml:"profile,omitempty"`
	Retire         *bool   `toml:"retire,omitempty"`
	HoldoutPercent *Share  `toml:"holdout_percent,omitempty"`
	// Budget has the keys of [Budget] that the entry sets, with values that were checked.
	Budget map[string]any `toml:"budget,omitempty"`
}

// TenantWith returns the tenant that a token names.
func (c *Config) TenantWith(token string) (Tenant, bool) {
	digest := DigestOf(token)
	for _, tenant := range c.Tenants {
		if token != "" && tenant.Name != "" && tenant.Token.Is(digest) {
			return tenant, true
		}
	}
	return Tenant{}, false
}

// For returns the config with a tenant's own settings in force, those of later entries over
// earlier ones. It gives the same pointer each time, since caches are keyed by it.
func (c *Config) For(tenant string) *Config {
	if len(c.Tenants) == 0 {
		return c
	}
	// A copy of c shares the map, and may differ from c.
	type key struct {
		base   *Config
		tenant string
	}
	own, found := c.byTenant.Load(key{c, tenant})
	if !found {
		own, _ = c.byTenant.LoadOrStore(key{c, tenant}, c.derive(tenant))
	}
	return own.(*Config)
}

func (c *Config) derive(tenant string) *Config {
	own := *c
	var profile Profile
	for _, entry := range c.Tenants {
		if entry.Name != tenant {
			continue
		}
		profile = cmp.Or(entry.Profile, profile)
		own.Retire = *cmp.Or(entry.Retire, &own.Retire)
		own.HoldoutPercent = *cmp.Or(entry.HoldoutPercent, &own.HoldoutPercent)
		for name, value := range entry.Budget {
			_ = assign(&own.Budget, []string{name}, value) // it was checked as it was read
		}
	}
	// A mistake that has lowered the file's profile may have been meant for this tenant.
	goesFurther := slices.Index(Profiles(), profile) > slices.Index(Profiles(), c.Profile)
	if profile != "" && (!c.profileInDoubt || !goesFurther) {
		own.Profile, own.profileInDoubt = profile, false
		own.origins = maps.Clone(c.origins)
		own.origins["profile"] = c.origins[tenantTable]
	}
	return &own
}

// addTenants leaves a faulty entry out, since its token would otherwise have no limits. If the
// entry may hold settings for the whole tenant, the tenant's other tokens go with it.
func (c *Config) addTenants(entries []table) {
	refused := map[string]bool{}
	for _, t := range entries {
		tenant, faults := decodeTenant(t)
		if len(faults) == 0 && (tenant.Name == "" || tenant.Token == "") {
			missing := errors.New("a tenant needs a name and a token_sha256, as ibid token prints")
			faults = append(faults, statement{origin: t.origin, err: missing})
		}
		switch {
		case len(faults) == 0:
			c.Tenants = append(c.Tenants, tenant)
		case slices.ContainsFunc(t.statements, mayHoldForTenant):
			refused[tenant.Name] = true
			c.entryProblems(faults, "the tenant's tokens are refused")
		default:
			c.entryProblems(faults, "the tenant's token is refused")
		}
	}
	c.Tenants = slices.DeleteFunc(c.Tenants, func(tenant Tenant) bool { return refused[tenant.Name] })
}

func mayHoldForTenant(s statement) bool {
	ofOneToken := []string{"name", "token_sha256", "calls_per_second", "max_megabytes"}
	return len(s.key) != 1 || !slices.Contains(ofOneToken, s.key[0])
}

func decodeTenant(t table) (tenant Tenant, faults []statement) {
	plain, limits := t, table{name: t.name}
	plain.statements = nil
	for _, s := range t.statements {
		members, isTable := s.value.(map[string]any)
		switch {
		case len(s.key) == 0 || s.key[0] != budgetTable:
			plain.statements = append(plain.statements, s)
		case isTable && len(s.key) == 1:
			limits.statements = append(limits.statements, inlineTable(s, members).under(budgetTable)...)
		default:
			limits.statements = append(limits.statements, s)
		}
	}
	faults = append(plain.decodeEntry(&tenant), limits.decodeEntry(&Config{})...)
	if len(faults) == 0 && len(limits.statements) > 0 {
		tenant.Budget = map[string]any{}
		for _, s := range limits.statements {
			tenant.Budget[s.key[1]] = s.value
		}
	}
	return tenant, faults
}
