// Package family reads together the recordings that belong together, so that each
// session is whole and nothing counts twice. A family is the files of a session and
// its sub-agents, of its forks, and of any copies of these.
package family

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// Gather reads each file once, and sorts them into families. The order of paths does not matter.
func Gather(ctx context.Context, paths []string) ([]*Family, error) {
	paths = slices.Sorted(slices.Values(paths))
	members := make([]*member, len(paths))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		workers.Go(func() error {
			if ctx.Err() == nil {
				members[i] = survey(ctx, path)
			}
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	var families []*Family
	for _, related := range linked(members) {
		originalsFirst(related)
		families = append(families, &Family{members: related})
	}
	return families, nil
}

// linked groups the members that share a link, or are joined through others.
func linked(members []*member) (groups [][]*member) {
	holders := map[digest][]*member{}
	for _, m := range members {
		for _, link := range m.links {
			holders[link] = append(holders[link], m)
		}
	}
	placed := map[*member]bool{}
	for _, first := range members {
		var group []*member
		for queue := []*member{first}; len(queue) > 0; queue = queue[1:] {
			m := queue[0]
			if placed[m] {
				continue
			}
			placed[m], group = true, append(group, m)
			for _, link := range m.links {
				queue = append(queue, holders[link]...)
				delete(holders, link)
			}
			m.links = nil
		}
		if group != nil {
			groups = append(groups, group)
		}
	}
	return groups
}

// originalsFirst decides whose the shared history is: the first file to have it keeps it.
// Where a fork does not say that it is one, it is taken to be the session that ended later.
// Of two copies of one session, the fuller comes first.
func originalsFirst(members []*member) {
	ended := map[sessionKey]time.Time{}
	for _, m := range members {
		if o := m.opening(); o.last.After(ended[o.key]) {
			ended[o.key] = o.last
		}
	}
	slices.SortFunc(members, func(m, n *member) int {
		a, b := m.opening(), n.opening()
		return cmp.Or(
			falseFirst(a.subagent, b.subagent),
			falseFirst(a.first.IsZero(), b.first.IsZero()),
			falseFirst(a.forked, b.forked),
			a.first.Compare(b.first),
			falseFirst(a.key.host == "", b.key.host == ""),
			a.endOf(ended).Compare(b.endOf(ended)),
			cmp.Compare(n.size(), m.size()),
			cmp.Compare(m.path, n.path),
		)
	})
}

// endOf is zero for a session of no host, which has copies but no forks.
func (o outline) endOf(ended map[sessionKey]time.Time) time.Time {
	if o.key.host == "" {
		return time.Time{}
	}
	return ended[o.key]
}

func (m *member) opening() outline {
	if len(m.sessions) == 0 {
		return outline{}
	}
	return m.sessions[0]
}

func (m *member) size() (events int) {
	for _, o := range m.sessions {
		events += o.events
	}
	return events
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
