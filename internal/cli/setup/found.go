package setup

import (
	"os"
	"os/exec"
	"slices"
)

// Found is a host that is on this machine.
type Found struct {
	Description
	// Files are its recorded sessions.
	Files []string
}

// Find returns the hosts whose program is on the PATH, or which have recorded a session.
func Find(descriptions []Description, userHome string) (found []Found) {
	for _, d := range descriptions {
		files := FindLogs([]Description{d}, userHome)
		if _, err := exec.LookPath(d.Program()); err == nil || len(files) > 0 {
			found = append(found, Found{Description: d, Files: files})
		}
	}
	return found
}

// Program is the name of the host's command.
func (d Description) Program() string {
	if d.Relay != nil {
		return d.Relay.Program
	}
	return d.Name
}

// Latest returns the newest files, up to and with the one that reaches so many bytes.
func (f Found) Latest(bytes int64) (latest []string) {
	infos := map[string]os.FileInfo{}
	var paths []string
	for _, path := range f.Files {
		if info, err := os.Stat(path); err == nil {
			infos[path] = info
			paths = append(paths, path)
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return infos[b].ModTime().Compare(infos[a].ModTime()) })
	for _, path := range paths {
		if bytes > 0 {
			latest = append(latest, path)
		}
		bytes -= infos[path].Size()
	}
	return latest
}
