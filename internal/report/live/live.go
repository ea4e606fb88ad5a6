// Package live reports on the sessions in the service's store.
package live

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/local/probe"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/report/page"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/store"
)

// Reporter answers for one tenant at one moment.
type Reporter struct {
	Store  store.Store
	Tenant string
	Config *config.Config
	Now    time.Time
}

// Report reads one session at a time.
func (r Reporter) Report(ctx context.Context, request *ibidv1.GetReportRequest) (*ibidv1.GetReportResponse, error) {
	settings, err := report.SettingsOf(r.Config)
	if err != nil {
		return nil, err
	}
	if err := applyRequest(&settings, request); err != nil {
		return nil, err
	}
	ids, exact, err := r.choose(ctx, request)
	if err != nil {
		return nil, err
	}
	whole := report.New(settings)
	named := request.GetSession()
	if named != "" && len(ids) == 1 {
		named = ids[0]
	}
	if err := r.addBudgets(ctx, whole, named); err != nil {
		return nil, err
	}
	var html *page.Page
	if request.GetPage() {
		html = page.New(page.DefaultLimit)
	}
	for _, id := range ids {
		switch err := r.add(ctx, id, exact, settings, whole, html); {
		case err == nil, errors.Is(err, store.ErrMissing): // it has just been forgotten
		case errors.Is(err, store.ErrCorrupt) && request.GetSession() == "":
			whole.Skipped = append(whole.Skipped, report.Problem{Session: id, Cause: err.Error()})
		default:
			return nil, err
		}
	}
	whole.Finish()
	if named != "" {
		// One session is no comparison.
		whole.Holdout = nil
	}

	response := &ibidv1.GetReportResponse{}
	response.Json, err = json.Marshal(whole)
	if err != nil || html == nil {
		return response, err
	}
	var out bytes.Buffer
	err = html.Write(&out, whole)
	response.Page = out.Bytes()
	return response, err
}

// addBudgets says where the budgets stand, for one session or, if that is empty, for all.
func (r Reporter) addBudgets(ctx context.Context, whole *report.Report, session string) error {
	spent, err := r.Store.SpentOn(ctx, r.Tenant, budget.DayOf(r.Now))
	if err != nil {
		return err
	}
	book := budget.Book{Store: r.Store, Tenant: r.Tenant, Config: r.Config, Now: r.Now}
	bills, err := book.Bills(ctx, "")
	if err != nil {
		return err
	}
	var gauges []budget.Gauge
	if session == "" {
		gauges, err = book.Overview(ctx)
	} else {
		gauges, err = book.Gauges(ctx, session)
	}
	limits := r.Config.Budget
	whole.Today = report.LimitOf(budget.Day, limits, budget.Use{Day: uint64(max(spent, 0))})
	whole.DayCostLimit = float64(limits.DayCost)
	whole.Budgets = &report.Budgets{
		Today: bills.Day, Month: bills.Month, Limits: append([]budget.Gauge{}, gauges...), Action: limits.Action,
	}
	return err
}

// add reads the session, unless it is given its archive.
func (r Reporter) add(
	ctx context.Context, id string, archive *store.Archive,
	settings report.Settings, whole *report.Report, html *page.Page,
) error {
	key := store.Session{Tenant: r.Tenant, ID: id}
	if archive == nil {
		read, err := r.Store.Read(ctx, key)
		if err != nil {
			return err
		}
		archive = &read
	}
	source, err := timeline.Parse(id, *archive)
	if err != nil {
		return err
	}
	part, shown := report.OfSession(source, report.Origin{}, settings)
	whole.Merge(part)
	if html == nil || part.Sessions == 0 {
		return nil
	}
	return html.Add(ctx, page.Session{
		Summary: part.BySession[0], Timeline: shown, Store: r.Store, Key: key, References: archive.References,
		ContextLimit: int64(settings.Budget.ContextTokens),
	})
}

// choose returns the sessions to report on. An exact id comes with its archive, and
// spares a status bar the listing of every session.
func (r Reporter) choose(
	ctx context.Context, request *ibidv1.GetReportRequest,
) (ids []string, exact *store.Archive, err error) {
	if id := request.GetSession(); id != "" && !probe.Is(id) {
		if archive, err := r.Store.Read(ctx, store.Session{Tenant: r.Tenant, ID: id}); !errors.Is(err, store.ErrMissing) {
			return []string{id}, &archive, err
		}
	}
	ids, err = r.search(ctx, request)
	return ids, nil, err
}

func (r Reporter) search(ctx context.Context, request *ibidv1.GetReportRequest) ([]string, error) {
	prefix := request.GetSession()
	if prefix == "" && request.GetBrief() {
		return nil, nil
	}
	ids, err := r.Store.Sessions(ctx, r.Tenant)
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		return probe.Is(id) || !strings.HasPrefix(id, prefix)
	})
	switch {
	case prefix == "" || len(ids) == 1:
		return ids, nil
	case len(ids) > 1:
		return nil, status.Errorf(codes.InvalidArgument, "%d sessions begin with %q, such as %q and %q",
			len(ids), prefix, ids[0], ids[1])
	case request.GetBrief():
		// A status bar asks before the session has had a result.
		return nil, nil
	}
	return nil, status.Errorf(codes.NotFound, `no session begins with %q; "ibid report" lists them`, prefix)
}

func applyRequest(settings *report.Settings, request *ibidv1.GetReportRequest) error {
	if request.GetSince() != nil {
		settings.Window.Since = request.GetSince().AsTime()
	}
	if request.GetUntil() != nil {
		settings.Window.Until = request.GetUntil().AsTime()
	}
	settings.Prices.Override = price.Changes{
		Input: request.InputPrice, CacheRead: request.CacheReadPrice,
		CacheWrite: request.CacheWritePrice, Output: request.OutputPrice,
	}
	if err := settings.Prices.Override.Check(); err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	return nil
}
