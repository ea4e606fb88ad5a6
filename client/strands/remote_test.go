//go:build hosts

package strands_test

import (
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
	"github.com/ibid/ibid/internal/testing/testcert"
)

func TestRemoteOptions(t *testing.T) {
	t.Parallel()
	w := hosttest.NewWorld(t)
	shared := w.ServeShared(t)
	other, _ := testcert.Files(t)
	for _, ca := range []string{other, shared.CA} {
		// The options win over these.
		w.Env = []string{"IBID_ADDRESS=local", "IBID_TOKEN=wrong", "NODE_TLS_REJECT_UNAUTHORIZED=0"}
		options := object{"address": shared.Address, "token": shared.Token, "ca": ca, "binary": "/absent"}
		s := hosttest.NewScene(t, w, driver{world: w, config: object{"ibid": options}}, hosttest.Options{})
		f := s.File("a.txt", 40)
		again := s.Cat(f, 1)
		if s.Turn(do(s.Cat(f, 0)), do(again)); ca == other {
			s.WantWhole(again, f)
		} else {
			s.WantFolded(again, f)
		}
	}
	w.Env = shared.Variables() // for the audit
}
