package report

import (
	"fmt"
	"io"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/text/terminal"
)

// Tenants is the document that "ibid tenants --json" writes.
type Tenants struct {
	Currency string         `json:"currency"`
	ByTenant []TenantCounts `json:"by_tenant"`
}

// TenantCounts has the fields of ibid.v1.TenantCounts. Protobuf's JSON would quote the numbers.
type TenantCounts struct {
	Tenant              string  `json:"tenant"`
	Sessions            uint64  `json:"sessions"`
	Results             uint64  `json:"results"`
	Markers             uint64  `json:"markers"`
	RetiredResults      uint64  `json:"retired_results"`
	TokensIn            uint64  `json:"tokens_in"`
	TokensOut           uint64  `json:"tokens_out"`
	NetTokensSaved      int64   `json:"net_tokens_saved"`
	CostSaved           float64 `json:"cost_saved"`
	BilledTokens        uint64  `json:"billed_tokens"`
	BilledCost          float64 `json:"billed_cost"`
	BilledCostToday     float64 `json:"billed_cost_today"`
	BilledCostThisMonth float64 `json:"billed_cost_this_month"`
	StoredBytes         uint64  `json:"stored_bytes"`
	DamagedSessions     uint64  `json:"damaged_sessions"`
}

// TenantsOf reads the service's answer.
func TenantsOf(response *ibidv1.CountTenantsResponse) Tenants {
	tenants := Tenants{Currency: response.GetCurrency(), ByTenant: []TenantCounts{}}
	for _, t := range response.GetTenants() {
		tenants.ByTenant = append(tenants.ByTenant, TenantCounts{
			Tenant: t.Tenant, Sessions: t.Sessions, Results: t.Results, Markers: t.Markers, RetiredResults: t.RetiredResults,
			TokensIn: t.TokensIn, TokensOut: t.TokensOut, NetTokensSaved: t.NetTokensSaved, CostSaved: t.CostSaved,
			BilledTokens: t.BilledTokens, BilledCost: t.BilledCost,
			BilledCostToday: t.BilledCostToday, BilledCostThisMonth: t.BilledCostThisMonth,
			StoredBytes: t.StoredBytes, DamagedSessions: t.DamagedSessions,
		})
	}
	return tenants
}

// Print writes a table with a row for each tenant, and their sum.
func (t Tenants) Print(w io.Writer) error {
	s := newSection("", "tenant",
		"sessions", "tokens in", "net saved", "cost saved", "billed", "this month", "stored bytes")
	money := func(amount float64) string { return terminal.Line(price.Format(amount, t.Currency)) }
	addRow := func(c TenantCounts) {
		s.add(c.Tenant, terminal.Number(c.Sessions), terminal.Number(c.TokensIn), terminal.Number(c.NetTokensSaved),
			money(c.CostSaved), money(c.BilledCost), money(c.BilledCostThisMonth), terminal.Number(c.StoredBytes))
	}
	all := TenantCounts{Tenant: "(all)"}
	for _, c := range t.ByTenant {
		addRow(c)
		all.Sessions += c.Sessions
		all.TokensIn += c.TokensIn
		all.NetTokensSaved += c.NetTokensSaved
		all.CostSaved += c.CostSaved
		all.BilledCost += c.BilledCost
		all.BilledCostThisMonth += c.BilledCostThisMonth
		all.StoredBytes += c.StoredBytes
	}
	addRow(all)
	_, err := fmt.Fprintln(w, render(s))
	return err
}
