// Package missed counts the calls that a plugin let through because the service
// did not answer. The service cannot count those, so each plugin appends one byte
// to the file missed/HOST.CAUSE: its size is the count, its time that of the last.
package missed

import (
	"os"
	"strings"
	"time"

	"github.com/ibid/ibid/internal/local/home"
)

const folder = "missed"

// Cause says why a call was missed.
type Cause string

// The causes.
const (
	Unavailable Cause = "unavailable"
	Timeout     Cause = "timeout"
	Refused     Cause = "error"
)

// Count is how often one host missed the service for one cause.
type Count struct {
	Host  string    `json:"host"`
	Cause Cause     `json:"cause"`
	Calls int64     `json:"calls"`
	Last  time.Time `json:"last"`
}

// Note counts one miss, if the disk allows.
func Note(dir home.Dir, host string, cause Cause) {
	if os.MkdirAll(dir.Path(folder), 0o700) != nil {
		return
	}
	host = strings.NewReplacer("/", "_", `\`, "_", ".", "_").Replace(host)
	path := dir.Path(folder, host+"."+string(cause))
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err == nil {
		_, _ = file.WriteString(".")
		file.Close()
	}
}

// Read returns the counts, sorted by host.
func Read(dir home.Dir) []Count {
	counts := []Count{}
	entries, _ := os.ReadDir(dir.Path(folder)) // no folder, no misses
	for _, entry := range entries {
		host, cause, named := strings.Cut(entry.Name(), ".")
		if info, err := entry.Info(); err == nil && named && host != "" {
			counts = append(counts, Count{Host: host, Cause: Cause(cause), Calls: info.Size(), Last: info.ModTime()})
		}
	}
	return counts
}
