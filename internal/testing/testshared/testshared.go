// Package testshared gives a test the real program as a shared service on loopback.
package testshared

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/testing/testbinary"
	"github.com/ibid/ibid/internal/testing/testcert"
)

// Service has TLS and one tenant.
type Service struct {
	Address, Token, CA string

	home home.Dir
}

// Start returns once the service listens.
func Start(t *testing.T) Service {
	t.Helper()
	cert, key := testcert.Files(t)
	s := Service{Token: rand.Text(), CA: cert, home: home.Dir(testbinary.Home(t))}
	s.Configure(t, "")
	command := exec.Command(testbinary.Path(t), "serve", "--listen", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key)
	command.Env = []string{home.Variable + "=" + string(s.home)}
	log, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Process.Kill() // it may have ended
		_ = command.Wait()
	})
	first, _ := bufio.NewReader(log).ReadBytes('\n')
	go func() { _, _ = io.Copy(io.Discard, log) }()
	var listening struct{ Address string }
	if json.Unmarshal(first, &listening) != nil || listening.Address == "" {
		t.Fatalf("ibid serve: %s", first)
	}
	s.Address = "https://" + listening.Address
	return s
}

// Configure replaces all of the service's config but its tenant.
func (s Service) Configure(t *testing.T, text string) {
	t.Helper()
	s.write(t, text+fmt.Sprintf("\n[[tenant]]\nname = 'a'\ntoken_sha256 = %q\n", config.DigestOf(s.Token)))
}

// Revoke makes the service refuse the token, until the next Configure.
func (s Service) Revoke(t *testing.T) { s.write(t, "") }

func (s Service) write(t *testing.T, text string) {
	t.Helper()
	if err := os.WriteFile(s.home.Config(), []byte(text), 0o600); err != nil {
		t.Error(err)
	}
}

// Variables lead a client to the service.
func (s Service) Variables() []string {
	return []string{"IBID_ADDRESS=" + s.Address, "IBID_TOKEN=" + s.Token, "IBID_CA=" + s.CA}
}
