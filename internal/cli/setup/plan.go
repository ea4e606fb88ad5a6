package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/ibid/ibid/internal/text/terminal"
)

// Plan is a wanted state of some files. Changes are made in order, so put a
// plugin's files before the config that loads them, and the reverse to remove it.
type Plan struct {
	Changes []Change
	// Notes are for the user: a competing plugin, a restart that is needed.
	Notes []string
}

// Change is the wanted state of one path.
type Change struct {
	Path string
	Data []byte
	// Remove takes away the file, or the folder and all in it.
	Remove bool
	// Private keeps a file from other users, whatever its mode was.
	Private bool
}

// Write plans a file's content.
func (p *Plan) Write(path string, data []byte) {
	p.Changes = append(p.Changes, Change{Path: path, Data: data})
}

// Remove plans that a file or folder is gone.
func (p *Plan) Remove(path string) {
	if !slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Path == path && c.Remove }) {
		p.Changes = append(p.Changes, Change{Path: path, Remove: true})
	}
}

// Note adds a line for the user.
func (p *Plan) Note(line string) { p.Notes = append(p.Notes, line) }

// Copy plans a copy of every file in files, under folder.
func (p *Plan) Copy(folder string, files fs.FS) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		p.Write(filepath.Join(folder, filepath.FromSlash(name)), data)
		return err
	})
}

// Pending returns the changes that are not in effect yet.
func (p *Plan) Pending() []Change { return slices.DeleteFunc(slices.Clone(p.Changes), Change.inEffect) }

func (c Change) inEffect() bool {
	if c.Remove {
		_, err := os.Lstat(c.Path)
		return errors.Is(err, fs.ErrNotExist)
	}
	data, err := os.ReadFile(c.Path)
	return err == nil && bytes.Equal(data, c.Data) && !c.exposed()
}

func (c Change) exposed() bool {
	info, err := os.Stat(c.Path)
	return c.Private && err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0
}

// Describe lists every pending change and the notes, and changes nothing.
func (p *Plan) Describe(w io.Writer) error {
	return p.each(w, func(change Change) (string, error) {
		if change.Remove {
			return "would remove " + change.Path, nil
		}
		return "would write " + change.Path, nil
	})
}

// Apply makes the pending changes, and lists them and the notes. The plugin's own
// files get one line, so that a change to the user's settings stands out.
func (p *Plan) Apply(w io.Writer) error {
	plugin := p.pluginFolder()
	return p.each(w, func(change Change) (string, error) {
		switch err := change.apply(); {
		case change.Remove:
			return "removed " + change.Path, err
		case plugin != "" && strings.HasPrefix(change.Path, plugin+string(filepath.Separator)):
			return "wrote the plugin in " + plugin, err
		default:
			return "wrote " + change.Path, err
		}
	})
}

// pluginFolder is the one that gets the plugin's settings.
func (p *Plan) pluginFolder() string {
	for _, change := range p.Changes {
		if filepath.Base(change.Path) == SettingsName {
			return filepath.Dir(change.Path)
		}
	}
	return ""
}

func (p *Plan) each(w io.Writer, do func(Change) (line string, err error)) error {
	pending := p.Pending()
	if len(pending) == 0 {
		fmt.Fprintln(w, "Nothing to change.")
	}
	var last string
	for _, change := range pending {
		line, err := do(change)
		if err != nil {
			return err
		}
		if line != last {
			fmt.Fprintln(w, terminal.Line(line))
		}
		last = line
	}
	for _, note := range p.Notes {
		fmt.Fprintln(w, terminal.Line(note))
	}
	return nil
}

// apply replaces a file in one step and keeps its mode. It writes through a link,
// since people keep their settings in a repository and link to them.
func (c Change) apply() error {
	if c.Remove {
		return os.RemoveAll(c.Path)
	}
	path := c.Path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// A new file is private already.
	if c.exposed() {
		if err := os.Chmod(path, 0o600); err != nil {
			return err
		}
	}
	if err := atomic.WriteFile(path, bytes.NewReader(c.Data)); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}
