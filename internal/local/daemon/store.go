package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/boltstore"
	"github.com/ibid/ibid/store/memstore"
	"github.com/ibid/ibid/store/valkeystore"
)

const connectTime = 30 * time.Second

func isShared() bool {
	return strings.HasPrefix(home.StoreURL(), "redis://") || strings.HasPrefix(home.StoreURL(), "rediss://")
}

// OpenStore opens the store that $IBID_STORE names, or else the home's bbolt file.
func OpenStore(dir home.Dir) (store.Store, error) {
	return openStore(dir, config.Load(dir.Config()))
}

func openStore(dir home.Dir, c *config.Config) (store.Store, error) {
	if isShared() {
		ctx, cancel := context.WithTimeout(context.Background(), connectTime)
		defer cancel()
		shared, err := valkeystore.Open(ctx, home.StoreURL())
		if err != nil {
			return nil, err
		}
		return shared, nil
	}
	path, err := boltPath(dir)
	if err != nil {
		return nil, err
	}
	if path == "" {
		return memstore.New(), nil
	}
	kept, err := boltstore.OpenWith(path, boltstore.Options{MaxBytes: int64(c.Store.MaxMegabytes) << 20})
	if err != nil {
		return nil, err
	}
	return kept, nil
}

// boltPath is empty for a store that is not a file.
func boltPath(dir home.Dir) (string, error) {
	scheme, path, _ := strings.Cut(home.StoreURL(), "://")
	switch {
	case home.StoreURL() == "":
		return dir.Store(), nil
	case scheme == "memory", isShared():
		return "", nil
	case scheme == "bolt" && filepath.IsAbs(path):
		return path, nil
	}
	// The rest of a URL may hold a password.
	scheme, _, _ = strings.Cut(scheme, ":")
	const forms = "bolt:///ABSOLUTE/PATH, redis://HOST:PORT, rediss://HOST:PORT or memory://"
	return "", fmt.Errorf("%s starts with %q: use %s", home.StoreVariable, scheme, forms)
}

// WithStore lends the store to a command that works on it directly. If it is a file,
// it ends any service that has it, and lets none start meanwhile.
func WithStore(ctx context.Context, dir home.Dir, use func(store.Store) error) error {
	path, err := boltPath(dir)
	switch {
	case err != nil:
		return err
	case path != "":
		lock, _, err := Halt(ctx, dir)
		if err != nil {
			return err
		}
		defer lock.Close()
	case !isShared():
		return fmt.Errorf("%s names a store in memory, which only its own service can reach", home.StoreVariable)
	}
	kept, err := OpenStore(dir)
	if err != nil {
		return err
	}
	return errors.Join(use(kept), kept.Close())
}

// ReadAtRest lends the store to read while no service has it. If there is none yet, it creates
// no file and does not call read.
func ReadAtRest(ctx context.Context, dir home.Dir, read func(store.Store) error) error {
	if isShared() {
		shared, err := OpenStore(dir)
		if err != nil {
			return err
		}
		defer shared.Close()
		return read(shared)
	}
	path, err := boltPath(dir)
	if err != nil {
		return err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	socket, err := dir.Socket()
	if err != nil {
		return err
	}
	lock, err := acquire(ctx, dir, socket)
	if err != nil {
		return err
	}
	defer lock.Close()
	kept, err := boltstore.Open(path)
	if err != nil {
		return err
	}
	defer kept.Close()
	return read(kept)
}
