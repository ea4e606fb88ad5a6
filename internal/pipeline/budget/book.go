package budget

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/probe"
	"github.com/ibid/ibid/store"
)

const (
	// costUnits is how many units of a total make one of the currency.
	costUnits = 1e9
	// maxRequestCost keeps a mistyped price from overflowing a total.
	maxRequestCost = 1e6
)

// Bill adds up what providers billed. Each request is priced as it is recorded.
type Bill struct {
	Tokens int64   `json:"tokens"`
	Cost   float64 `json:"cost"`
}

// Bills has one for each span.
type Bills struct{ Session, Day, Month Bill }

// Book is a tenant's running totals, as of one moment.
//
// They lie among the store's day totals, which outlast sessions and expire 30 days after the
// day that begins their name. A month's are named for the first day of the next:
//
//	2026-03-14/tokens             2026-03-14/USD             a day
//	2026-04-01/month/tokens       2026-04-01/month/USD       March
//	2026-04-01/SESSION/tokens     2026-04-01/SESSION/USD     a session's part of March
//	2026-03-14/told/KEY[/SESSION]                            the state that was last announced
type Book struct {
	Store  store.Store
	Tenant string
	Config *config.Config
	Now    time.Time
}

// monthEnd names the day after the end of the month that is so many from this one.
func (b Book) monthEnd(months int) string {
	year, month, _ := b.Now.Local().Date()
	return time.Date(year, month+time.Month(months+1), 1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// tag stands for a name in totals, which stay when their session is forgotten.
func tag(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:12])
}

// accounts begin the names of the totals that a request adds to: the day's, the month's and the session's.
func (b Book) accounts(session string) []string {
	accounts := []string{DayOf(b.Now), b.monthEnd(0) + "/month"}
	if session != "" {
		accounts = append(accounts, b.monthEnd(0)+"/"+tag(session))
	}
	return accounts
}

// namesIn gives each currency a total of its own, so that a change of it mixes no amounts.
func (b Book) namesIn(account string) (tokens, cost string) {
	return account + "/tokens", account + "/" + string(b.Config.Prices.Currency)
}

// Entries returns what one request adds to the totals. The session may be empty.
func (b Book) Entries(session string, bill Bill) map[string]int64 {
	entries := map[string]int64{}
	for _, account := range b.accounts(session) {
		tokens, cost := b.namesIn(account)
		entries[tokens] = bill.Tokens
		entries[cost] = int64(math.Round(min(bill.Cost, maxRequestCost) * costUnits))
	}
	return entries
}

// Bills reads the totals. A session's reaches back to the start of last month.
func (b Book) Bills(ctx context.Context, session string) (bills Bills, err error) {
	accounts := b.accounts(session)
	if session != "" {
		accounts = append(accounts, b.monthEnd(-1)+"/"+tag(session))
	}
	var names []string
	for _, account := range accounts {
		tokens, cost := b.namesIn(account)
		names = append(names, tokens, cost)
	}
	totals, err := b.read(ctx, names...)
	if err != nil {
		return bills, err
	}
	for i, bill := range []*Bill{&bills.Day, &bills.Month, &bills.Session, &bills.Session}[:len(accounts)] {
		bill.Tokens += totals[2*i]
		bill.Cost += float64(totals[2*i+1]) / costUnits
	}
	return bills, nil
}

// BilledGauges returns the limits on what was billed. If none is set, it reads nothing.
func (b Book) BilledGauges(ctx context.Context, session string) ([]Gauge, error) {
	if len(OfBills(b.Config, Bills{}, session)) == 0 {
		return nil, nil
	}
	bills, err := b.Bills(ctx, session)
	return OfBills(b.Config, bills, session), err
}

// Gauges returns every limit that is set on the day, the month and the session, which may be empty.
func (b Book) Gauges(ctx context.Context, session string) ([]Gauge, error) {
	gauges, err := b.BilledGauges(ctx, session)
	if err != nil {
		return nil, err
	}
	var use Use
	limits := b.Config.Budget
	limits.ContextTokens = 0
	if limits.DayTokens > 0 {
		spent, err := b.Store.SpentOn(ctx, b.Tenant, DayOf(b.Now))
		if err != nil {
			return nil, fmt.Errorf("load the day's total: %w", err)
		}
		use.Day = uint64(max(spent, 0))
	}
	if limits.SessionTokens > 0 && session != "" {
		// Every context's tail has the session's total, and one that was never written has nothing else.
		unused := store.Key{Session: store.Session{Tenant: b.Tenant, ID: session}}
		tail, err := b.Store.Load(ctx, unused, store.Version{})
		if err != nil {
			return nil, fmt.Errorf("load the session's total: %w", err)
		}
		use.Session = uint64(max(tail.Spent, 0))
	}
	return append(gauges, OfText(limits, use, session, "")...), nil
}

func (b Book) read(ctx context.Context, names ...string) (totals []int64, err error) {
	if totaler, ok := b.Store.(store.Totaler); ok {
		totals, err = totaler.Totals(ctx, b.Tenant, names)
	} else {
		totals = make([]int64, len(names))
		for i := 0; i < len(names) && err == nil; i++ {
			totals[i], err = b.Store.SpentOn(ctx, b.Tenant, names[i])
		}
	}
	if err != nil {
		return nil, fmt.Errorf("load the budgets' totals: %w", err)
	}
	return totals, nil
}

// Add adds to totals outside any transaction, on any store. Only a commit can add to one, so it
// commits to a session that no report shows, and forgets that.
func (b Book) Add(ctx context.Context, entries map[string]int64) (err error) {
	ctx = context.WithoutCancel(ctx)
	key := store.Key{Session: store.Session{Tenant: b.Tenant, ID: probe.Prefix + rand.Text()}}
	var version store.Version
	for name, amount := range entries {
		version, err = b.Store.Commit(ctx, store.Commit{Key: key, After: version, Day: name, Spent: amount})
		if err != nil {
			break
		}
	}
	if err = errors.Join(err, b.Store.Forget(ctx, key.Session)); err != nil {
		return fmt.Errorf("add to the budgets' totals: %w", err)
	}
	return nil
}
