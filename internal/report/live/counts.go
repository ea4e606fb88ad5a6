package live

import (
	"context"
	"errors"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/store"
)

// Counts returns the numbers of the tenant's report, and none of its words.
func (r Reporter) Counts(ctx context.Context, request *ibidv1.CountTenantsRequest) (*ibidv1.TenantCounts, error) {
	whole, err := r.sum(ctx, &ibidv1.GetReportRequest{Since: request.GetSince(), Until: request.GetUntil()})
	if err != nil {
		return nil, err
	}
	stats, err := r.Store.Stats(ctx, r.Tenant)
	if err != nil {
		return nil, err
	}
	bills, err := budget.Book{Store: r.Store, Tenant: r.Tenant, Config: r.Config, Now: r.Now}.Bills(ctx, "")
	if err != nil {
		return nil, err
	}
	return &ibidv1.TenantCounts{
		Tenant:              strings.ToValidUTF8(r.Tenant, "\ufffd"),
		Sessions:            uint64(whole.Sessions),
		Results:             uint64(whole.Results),
		Markers:             uint64(whole.Markers),
		RetiredResults:      uint64(whole.Retired.Results),
		TokensIn:            uint64(whole.TokensIn),
		TokensOut:           uint64(whole.TokensOut),
		NetTokensSaved:      whole.NetSaved,
		CostSaved:           whole.Figures.Cost.Without - whole.Figures.Cost.With,
		BilledTokens:        uint64(whole.Billed.Tokens()),
		BilledCost:          whole.Billed.Cost,
		BilledCostToday:     bills.Day.Cost,
		BilledCostThisMonth: bills.Month.Cost,
		StoredBytes:         uint64(stats.StoredBytes),
		DamagedSessions:     uint64(len(whole.Skipped)),
	}, nil
}

// sum adds up every session, and lists none.
func (r Reporter) sum(ctx context.Context, request *ibidv1.GetReportRequest) (*report.Report, error) {
	settings, err := report.SettingsOf(r.Config)
	if err != nil {
		return nil, err
	}
	if err := applyRequest(&settings, request); err != nil {
		return nil, err
	}
	ids, err := r.search(ctx, request)
	if err != nil {
		return nil, err
	}
	whole := report.New(settings)
	for _, id := range ids {
		switch err := r.add(ctx, id, nil, settings, whole, nil); {
		case err == nil, errors.Is(err, store.ErrMissing): // it has just been forgotten
		case errors.Is(err, store.ErrCorrupt):
			whole.Skipped = append(whole.Skipped, report.Problem{})
		default:
			return nil, err
		}
		whole.BySession = nil
	}
	return whole, nil
}
