package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/boltstore"
)

// openOrReplace starts a new store in the place of a damaged one. Every context is
// then empty, which costs savings and can cause no wrong reference.
func openOrReplace(dir home.Dir, c *config.Config) (store.Store, error) {
	kept, err := openStore(dir, c)
	if path, _ := boltPath(dir); path == "" || !errors.Is(err, store.ErrCorrupt) {
		return kept, err
	}
	if err := setAside(dir, err); err != nil {
		return nil, err
	}
	return openStore(dir, c)
}

func isDamaged(kept store.Store) bool {
	file, ok := kept.(*boltstore.Store)
	return ok && file.Damaged()
}

func setAside(dir home.Dir, cause error) error {
	path, err := boltPath(dir)
	if err != nil {
		return err
	}
	aside := path + home.DamagedSuffix + time.Now().UTC().Format("20060102T150405.000")
	if err := os.Rename(path, aside); err != nil {
		return fmt.Errorf("set aside the store (%w): %w", cause, err)
	}
	slog.Error("the store was set aside", "file", aside, "cause", cause)
	return nil
}

// Check verifies the bbolt file, which it returns, with the service stopped. The
// path is empty if there is no such file.
func Check(ctx context.Context, dir home.Dir) (path string, err error) {
	path, err = boltPath(dir)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	lock, _, err := Halt(ctx, dir)
	if err != nil {
		return path, err
	}
	defer lock.Close()
	return path, boltstore.Check(path)
}
