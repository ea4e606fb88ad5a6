package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/report"
)

// serviceReport is what one service answered.
type serviceReport struct {
	report.Report
	service setup.Service
	page    []byte
}

func fetchReport(
	ctx context.Context, dir home.Dir, service setup.Service, request *ibidv1.GetReportRequest,
) (*serviceReport, error) {
	r := &serviceReport{service: service}
	return r, withClient(dir, service, client.Options{Timeout: reportPatience}, func(c *client.Client) error {
		response, err := c.Report(ctx, request)
		if err != nil {
			return err
		}
		r.page = response.GetPage()
		if err := json.Unmarshal(response.GetJson(), &r.Report); err != nil {
			return fmt.Errorf("read the service's report: %w", err)
		}
		return nil
	})
}

// sessionSearch is what the services said of a session's id, or the start of one.
type sessionSearch struct {
	// exact and begun have one session each, and empty have none.
	exact, begun, empty []*serviceReport
	// doubts come from services that have several such sessions, or did not answer.
	doubts   error
	notFound error
}

// findSession reports on the one session that the request names, whichever service
// has it. An exact id wins over longer ones. A brief request may find no session.
func findSession(
	ctx context.Context, dir home.Dir, services []setup.Service, request *ibidv1.GetReportRequest,
) (*serviceReport, error) {
	var search sessionSearch
	for _, service := range services {
		r, err := fetchReport(ctx, dir, service, request)
		switch {
		case status.Code(err) == codes.NotFound:
			search.notFound = err
		case err != nil:
			search.doubts = errors.Join(search.doubts, err)
		case len(r.BySession) == 0:
			search.empty = append(search.empty, r)
		case r.BySession[0].ID == request.GetSession():
			search.exact = append(search.exact, r)
		default:
			search.begun = append(search.begun, r)
		}
	}
	return search.outcome(request.GetSession())
}

func (s sessionSearch) outcome(name string) (*serviceReport, error) {
	found := s.exact
	if len(found) == 0 {
		if s.doubts != nil {
			return nil, s.doubts
		}
		found = s.begun
	}
	switch {
	case len(found) > 1:
		return nil, status.Errorf(codes.InvalidArgument,
			"%q fits a session of %v and one of %v: choose with IBID_ADDRESS, which may be local",
			name, found[0].service, found[1].service)
	case len(found) == 1:
		return found[0], nil
	case len(s.empty) > 0:
		return s.empty[0], nil
	}
	return nil, s.notFound
}
