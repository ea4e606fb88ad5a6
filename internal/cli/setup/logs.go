package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// LogFolder is a folder in which a host records sessions.
type LogFolder struct {
	Path string
	// Pattern matches the files below Path. It may hold ** and {a,b}.
	Pattern string
}

// FolderFrom returns the folder that a host's variable names, or else the usual one.
// A leading ~ stands for userHome.
func FolderFrom(variable, userHome, usual string) string {
	path := strings.TrimSpace(os.Getenv(variable))
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(userHome, path[1:])
	}
	return cmp.Or(path, usual)
}

// FindLogs lists, in sorted order, the session files that these hosts keep for a user.
func FindLogs(descriptions []Description, userHome string) []string {
	var files []string
	for _, d := range descriptions {
		if d.Logs == nil {
			continue
		}
		for _, folder := range d.Logs(userHome) {
			files = append(files, folder.files()...)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (f LogFolder) files() []string {
	// A host that is not installed has no folder, which is no error.
	names, _ := doublestar.Glob(os.DirFS(f.Path), f.Pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	var files []string
	for _, name := range names {
		path := filepath.Join(f.Path, filepath.FromSlash(name))
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, path)
		}
	}
	return files
}
