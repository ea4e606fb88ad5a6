package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"syscall"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
)

// claim makes the home this service's, and returns the path for its socket. That is empty if the
// home is read-only, which suits a service that listens on TCP and has its store elsewhere.
func claim(ctx context.Context, dir home.Dir, current *config.Config) (socket string, release func(), err error) {
	socket, err = dir.Socket()
	if err != nil {
		return "", nil, err
	}
	lock, err := acquire(ctx, dir, socket)
	isReadOnly := errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)
	switch {
	case err == nil:
		return socket, func() { lock.Close() }, nil
	case !isReadOnly || current.Serve.Listen == "":
		return "", nil, err
	case home.StoreURL() == "":
		return "", nil, fmt.Errorf("%w; with a read-only folder, %s must name a store elsewhere", err, home.StoreVariable)
	}
	slog.Info("ibid's folder is read-only, so only TCP is served", "folder", string(dir))
	return "", func() {}, nil
}
