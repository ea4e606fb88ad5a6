package server

import (
	"cmp"
	"sync"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ibid/ibid/internal/config"
)

// rates allows each tenant one second's calls at once.
type rates struct{ limiters sync.Map }

func (r *rates) allow(c caller, current *config.Config) error {
	perSecond := cmp.Or(c.CallsPerSecond, current.Serve.CallsPerSecond)
	if perSecond == 0 {
		return nil
	}
	type key struct {
		tenant    string
		perSecond uint32
	}
	limiter, ok := r.limiters.Load(key{c.Name, perSecond})
	if !ok {
		limiter, _ = r.limiters.LoadOrStore(key{c.Name, perSecond}, rate.NewLimiter(rate.Limit(perSecond), int(perSecond)))
	}
	if !limiter.(*rate.Limiter).Allow() {
		return status.Errorf(codes.ResourceExhausted, "over the limit of %d calls a second", perSecond)
	}
	return nil
}
