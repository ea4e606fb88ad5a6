package storetest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ibid/ibid/store"
)

func (f fixture) spentOn(tenant, day string) int64 {
	f.Helper()
	spent, err := f.store.SpentOn(f.Context(), tenant, day)
	f.must(err)
	return spent
}

func (f fixture) sessions(tenant string) []string {
	f.Helper()
	ids, err := f.store.Sessions(f.Context(), tenant)
	f.must(err)
	return ids
}

func (f fixture) read(session store.Session) store.Archive {
	f.Helper()
	archive, err := f.store.Read(f.Context(), session)
	f.must(err)
	return archive
}

// wantLogs expects each log as "context restart [records]".
func (f fixture) wantLogs(session store.Session, want ...string) {
	f.Helper()
	var got []string
	for _, l := range f.read(session).Logs {
		got = append(got, fmt.Sprintf("%s %d %s", l.Context, l.Restart, l.Records))
	}
	if !slices.Equal(got, want) {
		f.Fatalf("the logs are %q, want %q", got, want)
	}
}

func (f fixture) wantNoSession(session store.Session) {
	f.Helper()
	if _, err := f.store.Read(f.Context(), session); !errors.Is(err, store.ErrMissing) {
		f.Fatalf("Read: got %v, want ErrMissing", err)
	}
	if slices.Contains(f.sessions(session.Tenant), session.ID) {
		f.Fatalf("session %.40q is listed", session.ID)
	}
}

func testDays(f fixture) {
	const tomorrow = "2026-03-02"
	v1 := f.commit(store.Commit{Key: mainKey(), Spent: 5, Day: today})
	v2 := f.commit(store.Commit{Key: mainKey(), After: v1, Spent: 100})
	f.commit(store.Commit{Key: mainKey(), After: v2, Spent: 20, Day: tomorrow})
	f.commit(store.Commit{Key: keyOf(tenant, "other", "main"), Spent: -2, Day: today})
	f.commit(store.Commit{Key: keyOf("stranger", "session", "main"), Spent: 1000, Day: today})
	for day, want := range map[string]int64{today: 3, tomorrow: 20, "": 0, "2026-03": 0} {
		if got := f.spentOn(tenant, day); got != want {
			f.Errorf("spent %d on %q, want %d", got, day, want)
		}
	}
}

func testSessions(f fixture) {
	f.wantNoSession(mainKey().Session)
	for i, id := range []string{"b", "aaa", "", "b", "ab"} {
		f.append(keyOf(tenant, id, fmt.Sprint(i)), store.Version{}, "record")
	}
	f.append(keyOf(tenant+"x", "theirs", "main"), store.Version{}, "record")
	if got := f.sessions(tenant); !slices.Equal(got, []string{"", "aaa", "ab", "b"}) {
		f.Fatalf("the sessions are %q", got)
	}
	f.wantNoSession(store.Session{Tenant: tenant, ID: "theirs"})
}

func testRead(f fixture) {
	var zero store.Version
	key, agent := mainKey(), keyOf(tenant, "session", "an agent")
	version := f.commit(fullCommit(key, zero, "z"))
	version = f.commit(store.Commit{Key: key, After: version, Record: []byte("two"), Restart: true})
	f.append(key, version, "three")
	c := fullCommit(agent, zero, "long")
	f.commit(c)
	f.commit(fullCommit(keyOf(tenant, "session2", "main"), zero, "other"))

	f.wantLogs(key.Session, "an agent 0 [long]", "main 1 [z two three]")
	got := f.read(key.Session)
	if got.Spent != 2*c.Spent || len(got.References) != 2 || got.References[1].ID != "z" {
		f.Fatalf("spent %d, with references %v", got.Spent, got.References)
	}
	ref := got.References[0]
	if ref.ID != "long" || ref.Key != agent || string(ref.Data) != "data long" ||
		!slices.Equal(ref.Chunks, addressesOf(c.Chunks)) || !ref.Used.Equal(noon()) {
		f.Fatalf("the first reference is %v", ref)
	}
	clear(got.Logs[0].Records[0])
	clear(ref.Data)
	f.wantLogs(key.Session, "an agent 0 [long]", "main 1 [z two three]")
	f.wantReference(agent, c.References[0])
}
