//go:build fleet

package fleettest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/testing/testbinary"
)

const (
	tenant       = "team"
	token        = "the team's token"
	metricsToken = "the scraper's token"
	// patient keeps a busy machine from looking like a lost replica.
	patient = "wait=1m"
)

// machine runs the real program with a home and a store, which is bbolt if its URL is empty.
type machine struct {
	t                    *testing.T
	program, home, store string
}

func newMachine(t *testing.T, store string) machine {
	m := machine{t, testbinary.Path(t), testbinary.Home(t), store}
	text := fmt.Sprintf("[[tenant]]\nname = %q\ntoken_sha256 = %q\n[serve]\ndrain = '0s'\nmetrics_token_sha256 = %q\n",
		tenant, config.DigestOf(token), config.DigestOf(metricsToken))
	Must(t, os.WriteFile(filepath.Join(m.home, "config.toml"), []byte(text), 0o600))
	return m
}

// configure puts text before the rest of the config.
func (m machine) configure(text string) {
	path := filepath.Join(m.home, "config.toml")
	rest := readFile(m.t, path)
	Must(m.t, os.WriteFile(path, []byte(text+rest), 0o600))
}

func (m machine) command(args ...string) *exec.Cmd {
	command := exec.Command(m.program, args...)
	command.Env = []string{"HOME=" + m.home, "IBID_HOME=" + m.home, "IBID_STORE=" + m.store}
	return command
}

func (m machine) run(args ...string) string {
	m.t.Helper()
	return output(m.t, m.command(args...))
}

func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v: %s%s", command.Args, err, out, &stderr)
	}
	return string(out)
}

type service struct {
	machine
	*Process
	address string
}

// start does not wait for the service.
func (m machine) start() *service {
	s := &service{machine: m, address: "127.0.0.1:" + FreePort(m.t)}
	s.Process = Start(m.t, m.command("serve", "--listen", s.address), filepath.Join(m.t.TempDir(), "log"))
	return s
}

func (m machine) serve() *service {
	s := m.start()
	s.awaitReadiness(http.StatusOK)
	return s
}

func (s *service) awaitReadiness(want int) {
	s.t.Helper()
	s.awaitStatus("/readyz", want)
}

func (s *service) awaitStatus(path string, want int) {
	s.t.Helper()
	s.Await(s.t, func() error { return statusIs(http.DefaultClient, "http://"+s.address+path, want) })
}

func statusIs(web *http.Client, url string, want int) error {
	response, err := web.Get(url)
	if err != nil {
		return err
	}
	if response.Body.Close(); response.StatusCode != want {
		return fmt.Errorf("%s says %s", url, response.Status)
	}
	return nil
}

// get brings the token for metrics.
func (s *service) get(path string) (code int, body string) {
	request, err := http.NewRequest(http.MethodGet, "http://"+s.address+path, nil)
	Must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+metricsToken)
	return fetch(s.t, request)
}

func fetch(t *testing.T, request *http.Request) (code int, body string) {
	response, err := http.DefaultClient.Do(request)
	Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Must(t, err)
	return response.StatusCode, string(text)
}

// ask runs a command as the tenant, from another machine.
func (s *service) ask(args ...string) string {
	s.t.Helper()
	command := newMachine(s.t, "").command(args...)
	command.Env = append(command.Env, "IBID_ADDRESS=http://"+s.address, "IBID_TOKEN="+token)
	return output(s.t, command)
}

func startReplicas(t *testing.T, store string) (replicas []*service) {
	for range 3 {
		replicas = append(replicas, newMachine(t, store).serve())
	}
	return replicas
}

// inTurn sends each call to the next service that is up, as a load balancer would.
type inTurn struct {
	grpc.ClientConnInterface
	conns []*grpc.ClientConn
	calls atomic.Int64
}

func (b *inTurn) Invoke(ctx context.Context, method string, request, response any, options ...grpc.CallOption) (err error) {
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	for range b.conns {
		err = b.conns[int(b.calls.Add(1))%len(b.conns)].Invoke(ctx, method, request, response, options...)
		if status.Code(err) != codes.Unavailable {
			break
		}
	}
	return err
}

// connect returns a client of its own, so that its calls really take turns.
func connect(t *testing.T, services ...*service) *client.Client {
	return clientOf(t, balance(t, services...))
}

func balance(t *testing.T, services ...*service) *inTurn {
	balancer := &inTurn{}
	for _, s := range services {
		conn, err := grpc.NewClient(s.address, grpc.WithTransportCredentials(insecure.NewCredentials()))
		Must(t, err)
		t.Cleanup(func() { conn.Close() })
		balancer.conns = append(balancer.conns, conn)
	}
	return balancer
}

func clientOf(t *testing.T, conn grpc.ClientConnInterface) *client.Client {
	c, err := client.New(client.Options{Conn: conn, Timeout: Patience, ManualConfirm: true})
	Must(t, err)
	return c
}
