package setup

import (
	"cmp"
	"io/fs"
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
	names, _ := doublestar.Glob(withoutLoops{os.DirFS(f.Path), f.Path}, f.Pattern, doublestar.WithFilesOnly())
	var files []string
	for _, name := range names {
		path := filepath.Join(f.Path, filepath.FromSlash(name))
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, path)
		}
	}
	return files
}

// withoutLoops is a folder whose links are followed, but for those that lead back to where they were reached from.
type withoutLoops struct {
	fs.FS
	root string
}

func (w withoutLoops) Stat(name string) (fs.FileInfo, error) { return fs.Stat(w.FS, name) }

func (w withoutLoops) ReadDir(name string) ([]fs.DirEntry, error) {
	folder := filepath.Join(w.root, filepath.FromSlash(name))
	entries, err := fs.ReadDir(w.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Type()&fs.ModeSymlink != 0 && leadsBack(filepath.Join(folder, entry.Name()))
	}), err
}

func leadsBack(link string) bool {
	target, err := os.Stat(link)
	for folder := link; err == nil && folder != filepath.Dir(folder); {
		folder = filepath.Dir(folder)
		if above, err := os.Stat(folder); err == nil && os.SameFile(above, target) {
			return true
		}
	}
	return false
}
