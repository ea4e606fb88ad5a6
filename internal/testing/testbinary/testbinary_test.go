package testbinary_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/testing/testbinary"
)

func TestHomeLeavesNothingBehind(t *testing.T) {
	var dir string
	// A second name for the lock outlives the folder.
	lockPath := testbinary.Home(t) + "/lock"
	t.Run("use", func(t *testing.T) {
		dir = testbinary.Home(t)
		c, err := client.New(client.Options{Home: dir, Binary: testbinary.Path(t), Timeout: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		if _, err := c.Status(t.Context()); err != nil {
			t.Fatal(err)
		}
		if socket, _ := home.Dir(dir).Socket(); !strings.HasPrefix(socket, dir) {
			t.Errorf("the socket %s is outside %s", socket, dir)
		}
		if err := os.Link(home.Dir(dir).Lock(), lockPath); err != nil {
			t.Fatal(err)
		}
	})
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is still there: %v", err)
	}
	lock := flock.New(lockPath)
	defer lock.Close()
	if free, err := lock.TryLock(); !free {
		t.Errorf("the service still holds its lock: %v", err)
	}
}
