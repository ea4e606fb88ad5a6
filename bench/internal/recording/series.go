package recording

import (
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/text/lazy"
)

// seriesName matches the files that a host writes anew for each state of a
// session. Its groups are the part of the name that they share.
var seriesName = lazy.Regexp(`^(?:(request_dump_.+_)\d{8}_\d{6}_\d+|(snapshot_).+)\.json(?:\.gz)?$`)

func seriesOf(name string) string {
	if found := seriesName().FindStringSubmatch(name); found != nil {
		return found[1] + found[2]
	}
	return ""
}

// earlier lists, oldest first, the files that hold earlier states of the session at path.
func earlier(path string) (files []string) {
	folder, name := filepath.Dir(path), filepath.Base(path)
	series, latest := seriesOf(name), strings.HasPrefix(name, "snapshot_latest.")
	if latest {
		folder = filepath.Join(folder, "immutable_history")
	} else if series == "" || series == "snapshot_" && filepath.Base(folder) != "immutable_history" {
		return nil
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		file := filepath.Join(folder, entry.Name())
		if seriesOf(entry.Name()) == series && (latest || entry.Name() < name) && isRegular(file) {
			files = append(files, file)
		}
	}
	return files
}

// readAsPart returns the files that are read with a later one among the sorted files.
func readAsPart(files []string) map[string]bool {
	parts := map[string]bool{}
	for at := len(files) - 1; at >= 0; at-- {
		if parts[files[at]] || !isRegular(files[at]) {
			continue
		}
		if before := earlier(files[at]); len(before) > 0 && readsSeries(files[at]) {
			for _, file := range before {
				parts[file] = true
			}
		}
	}
	return parts
}

func readsSeries(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	format, err := detect(file)
	return err == nil && format.series
}

// streamSeries passes the earlier files of a series through parse, and then r.
func streamSeries(r io.Reader, path string, parse parser) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for _, file := range earlier(path) {
			for e, err := range streamFile(file, parse) {
				if err != nil {
					err = fmt.Errorf("in the earlier file %q: %w", filepath.Base(file), err)
				}
				if !yield(e, err) {
					return
				}
			}
		}
		stream(r, parse, nil)(yield)
	}
}

func streamFile(path string, parse parser) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(event.Event{}, PlainError(err))
			return
		}
		defer file.Close()
		stream(file, parse, nil)(yield)
	}
}
