package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/home"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/boltstore"
	"github.com/ibid/ibid/store/memstore"
)

const storeVariable = "IBID_STORE"

// OpenStore opens the store that $IBID_STORE names, or else the home's bbolt file.
func OpenStore(dir home.Dir) (store.Store, error) {
	path, err := boltPath(dir)
	if err != nil {
		return nil, err
	}
	if path == "" {
		return memstore.New(), nil
	}
	kept, err := boltstore.OpenWith(path, boltstore.Options{MaxBytes: int64(config.Load(dir.Config()).Store.MaxMegabytes) << 20})
	if err != nil {
		return nil, err
	}
	return kept, nil
}

// boltPath is empty for a store in memory.
func boltPath(dir home.Dir) (string, error) {
	scheme, path, _ := strings.Cut(os.Getenv(storeVariable), "://")
	switch {
	case scheme == "":
		return dir.Store(), nil
	case scheme == "memory":
		return "", nil
	case scheme == "bolt" && filepath.IsAbs(path):
		return path, nil
	}
	// The rest of a URL may hold a password.
	return "", fmt.Errorf("%s starts with %q: use bolt:///ABSOLUTE/PATH or memory://", storeVariable, scheme)
}

// StatsAtRest sizes the store while no service has it. It creates none.
func StatsAtRest(ctx context.Context, dir home.Dir) (store.Stats, error) {
	path, err := boltPath(dir)
	if err != nil {
		return store.Stats{}, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return store.Stats{}, nil
	}
	socket, err := dir.Socket()
	if err != nil {
		return store.Stats{}, err
	}
	lock, err := acquire(ctx, dir, socket)
	if err != nil {
		return store.Stats{}, err
	}
	defer lock.Close()
	kept, err := boltstore.Open(path)
	if err != nil {
		return store.Stats{}, err
	}
	defer kept.Close()
	return kept.Stats(ctx, store.DefaultTenant)
}
