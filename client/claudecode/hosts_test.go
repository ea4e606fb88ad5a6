//go:build hosts

package claudecode_test

import (
	"testing"

	"github.com/ibid/ibid/internal/hosttest"
)

func TestModule(t *testing.T)  { testVersion(t, moduleVersion) }
func TestClassic(t *testing.T) { testVersion(t, classicVersion) }

func testVersion(t *testing.T, version string) {
	t.Parallel()
	d := newDriver(t, version)
	hosttest.Run(t, d.World, d)
}
