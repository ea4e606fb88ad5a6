package sqlite

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// copyAtRest copies a database and then its logs, again if they may not fit together.
func copyAtRest(path string, content func() (io.Reader, error), to string) error {
	const attempts = 20
	for range attempts {
		before := generation(path)
		unpacked, err := content()
		if err != nil {
			return err
		}
		err = errors.Join(save(to, unpacked), copyLog(path, to, "-wal"), copyLog(path, to, "-journal"))
		if err != nil {
			return err
		}
		if generation(path) == before {
			return nil
		}
	}
	return errors.New("the host keeps rewriting it; try again when it is idle")
}

// generation changes whenever a copy under way may be torn. While a write-ahead
// log keeps its header it only grows, and holds every page that the database gains.
func generation(path string) string {
	const walHeader = 32
	if wal, err := os.Open(path + "-wal"); err == nil {
		defer wal.Close()
		header := make([]byte, walHeader)
		if _, err := io.ReadFull(wal, header); err == nil {
			return string(header)
		}
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return ""
}

func copyLog(path, to, ending string) error {
	log, err := os.Open(path + ending)
	if errors.Is(err, fs.ErrNotExist) {
		return save(to+ending, bytes.NewReader(nil))
	}
	if err != nil {
		return err
	}
	defer log.Close()
	return save(to+ending, log)
}

func save(path string, r io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, r)
	return errors.Join(err, file.Close())
}
