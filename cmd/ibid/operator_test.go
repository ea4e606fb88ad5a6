//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/testing/testrequest"
	"github.com/ibid/ibid/internal/text/marker"
)

func TestAnOperatorGetsEachTenantsCountsAndNoText(t *testing.T) {
	s := newShared(t, false, "retire = true\n")
	operator, b := s.addToken("--operator", "olga"), s.holderOf(s.tokens["b"])
	b.send("private-session", testrequest.Conversation(testrequest.File("private"))...)
	b.bill("private-session")
	own := decode[report.Report](t, s.as(s.tokens["b"], "", "report", "--json").stdout)

	document := s.as(operator, "", "tenants", "--json").stdout
	got := decode[report.Tenants](t, document).ByTenant
	want := report.TenantCounts{
		Tenant: "b", Sessions: 1, Results: uint64(own.Results), Markers: 3, RetiredResults: uint64(own.Retired.Results),
		TokensIn: uint64(own.TokensIn), TokensOut: uint64(own.TokensOut), NetTokensSaved: own.NetSaved,
		CostSaved: own.Figures.Cost.Without - own.Figures.Cost.With, BilledTokens: 1e6, BilledCost: 3,
		BilledCostToday: 3, BilledCostThisMonth: 3,
		StoredBytes: uint64(decode[state](t, s.as(s.tokens["b"], "", "status", "--json").stdout).StoredBytes),
	}
	if len(got) != 2 || got[0] != (report.TenantCounts{Tenant: "a"}) || got[1] != want || want.RetiredResults == 0 || want.NetTokensSaved <= 0 {
		t.Fatalf("got %+v, want a with nothing and %+v", got, want)
	}
	if early := decode[report.Tenants](t, s.as(operator, "", "tenants", "--json", "--until", "2020-01").stdout); early.ByTenant[1].Results != 0 {
		t.Errorf("until 2020: %+v", early)
	}
	table := s.as(operator, "", "tenants").stdout
	wantAll(t, table, "(all)", "$3.00")
	_, metrics := s.request("GET", "/metrics", operator)
	wantAll(t, metrics, `ibid_tenant_billed_cost{currency="USD",span="month",tenant="b"} 3`+"\n",
		fmt.Sprintf(`ibid_tenant_stored_bytes{tenant="b"} %d`+"\n", want.StoredBytes),
		fmt.Sprintf(`ibid_tenant_retired_results_total{tenant="b"} %d`+"\n", want.RetiredResults),
		fmt.Sprintf(`ibid_tenant_markers_total{tenant="b"} %d`+"\n", want.Markers))
	if shown := document + table + metrics; strings.Contains(shown, "private") || strings.Contains(shown, "0.go") {
		t.Errorf("the operator sees text:\n%s", shown)
	}

	s.as(s.tokens["b"], "", "forget", "--all")
	if after := decode[report.Tenants](t, s.ok("", "tenants", "--json")).ByTenant[1]; after.Sessions != 0 || after.BilledCostThisMonth != 3 {
		t.Errorf("after forgetting, the service's own machine sees %+v", after)
	}
}

func TestAnOperatorsTokenOpensNoOtherMethod(t *testing.T) {
	s := newShared(t, false, "")
	a := s.holderOf(s.tokens["a"])
	id := marker.IDs(string(a.send("s", testrequest.Conversation(testrequest.File("alpha"))...).GetBody()))[0]
	// It has a tenant's name, and is listed as that tenant's token too.
	operator := s.addToken("--operator", "a")
	s.appendToConfig(fmt.Sprintf("[[tenant]]\nname = 'a'\ntoken_sha256 = %q\n", config.DigestOf(operator)))

	for _, service := range rpc.Services {
		for _, method := range service.Methods {
			path := "/" + service.ServiceName + "/" + method.MethodName
			refused := operator
			if path == ibidv1.OperatorService_CountTenants_FullMethodName {
				refused = s.tokens["a"]
			}
			if code, body := s.request("POST", path, refused); code != 403 {
				t.Errorf("%s as JSON: %d %s", path, code, body)
			}
			err := s.holderOf(refused).conn.Invoke(t.Context(), path, &ibidv1.StopRequest{}, &ibidv1.StopResponse{})
			if status.Code(err) != codes.PermissionDenied {
				t.Errorf("%s over gRPC: %v", path, err)
			}
		}
	}
	for _, args := range [][]string{
		{"expand", id}, {"report"}, {"report", "s"}, {"report", "--html", t.TempDir() + "/page.html"},
		{"status"}, {"forget", "s"}, {"forget", "--all"},
	} {
		if got := s.as(operator, "", args...); got.exit != 1 || got.stdout != "" || !strings.Contains(got.stderr, "only counts") {
			t.Errorf("%v: %+v", args, got)
		}
	}
	// The last is the token of serve.metrics_token_sha256.
	for token, cause := range map[string]string{s.tokens["a"]: "operator's token", "": "bearer token", "operator": "bearer token"} {
		if got := s.as(token, "", "tenants"); got.exit != 1 || !strings.Contains(got.stderr, cause) {
			t.Errorf("tenants with %.8q: %+v", token, got)
		}
	}
	if got := s.as(s.tokens["a"], "", "expand", id); got.exit != 0 {
		t.Errorf("a's text is gone: %+v", got)
	}
}
