package client

import (
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

// A service that is well answers an empty request in this time, or in a tenth of the timeout.
const leastPingTimeout = 100 * time.Millisecond

// errStillHung is the error of a call that was not made.
var errStillHung = serviceError{status.New(codes.DeadlineExceeded, "the ibid service still does not answer")}

// hang keeps a hung service from being waited for at every call. For one timeout's length
// after a timeout, a call is made only if the service first answers a quick ping.
type hang struct {
	// until is in Unix nanoseconds.
	until atomic.Int64
}

func (h *hang) noteTimeout(timeout time.Duration) {
	h.until.Store(time.Now().Add(timeout).UnixNano())
}

// isStillHung pings the service if it has timed out lately.
func (c *Client) isStillHung(ctx context.Context) bool {
	if time.Now().UnixNano() >= c.hang.until.Load() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, max(c.timeout/10, leastPingTimeout))
	defer cancel()
	_, err := c.service.CountTokens(ctx, &ibidv1.CountTokensRequest{Encoding: c.settings.GetEncoding()})
	if status.Code(err) == codes.DeadlineExceeded {
		return true
	}
	c.hang.until.Store(0)
	return false
}
