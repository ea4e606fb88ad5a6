package doctor

import (
	"context"
	"encoding/json"
	"fmt"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/report"
)

// examineBills looks for the harm that a changed history does. It says nothing if no request was relayed.
func examineBills(ctx context.Context, c *client.Client) (findings []setup.Finding) {
	billed, err := readBilled(ctx, c)
	if err != nil {
		return []setup.Finding{setup.Warn("the providers' usage could not be read: "+err.Error(), "try ibid report")}
	}
	const which = "ibid report --json names the sessions. "
	if billed.MissesAfterChange > 0 {
		what := fmt.Sprintf("%d of %d relayed requests missed the cache after ibid changed what it had sent",
			billed.MissesAfterChange, billed.Requests)
		findings = append(findings, setup.Warn(what, which+"Turning redaction on does that once; otherwise run ibid check"))
	}
	if billed.ThinkingErrors > 0 {
		what := fmt.Sprintf("in %d of %d relayed requests the provider refused or dropped thinking after a changed history",
			billed.ThinkingErrors, billed.Requests)
		findings = append(findings, setup.Warn(what, which+"Once a conversation has used the proxy, resume it only with it"))
	}
	if len(findings) == 0 && billed.Requests > 0 {
		what := fmt.Sprintf("none of %d relayed requests lost its thinking, or the cache by ibid's doing", billed.Requests)
		findings = append(findings, setup.Pass(what))
	}
	return findings
}

func readBilled(ctx context.Context, c *client.Client) (report.Billed, error) {
	response, err := c.Report(ctx, &ibidv1.GetReportRequest{})
	if err != nil {
		return report.Billed{}, err
	}
	var totals report.Totals
	err = json.Unmarshal(response.GetJson(), &totals)
	return totals.Billed, err
}
