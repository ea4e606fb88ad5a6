package setup

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Purge plans the removal of every plugin, and of the config and all state in ibid's folder.
func Purge(hosts []Host, env Env) (Plan, error) {
	var whole Plan
	for _, host := range hosts {
		if !host.Installed(env) {
			continue
		}
		plan, err := host.Uninstall(env)
		if err != nil {
			return whole, err
		}
		for _, change := range plan.Changes {
			change.Remove = change.Remove || change.emptiesFile()
			whole.Changes = append(whole.Changes, change)
		}
		if address := RecordedIn(host.Folder(env)).Address; address != "" {
			whole.Note(fmt.Sprintf("The sessions of %s at %s stay there until they expire.", host.Name(), address))
		}
	}
	for _, path := range env.Home.Files() {
		whole.Remove(path)
	}
	return whole, nil
}

// emptiesFile reports whether a host's settings held only ibid's. A link is the user's own doing.
func (c Change) emptiesFile() bool {
	info, err := os.Lstat(c.Path)
	rest := string(bytes.Join(bytes.Fields(c.Data), nil))
	return err == nil && info.Mode().IsRegular() && (rest == "" || rest == "{}")
}

// RemoveEmptyFolders removes the folders that the plan's removals have left empty, below the user's home.
func (p *Plan) RemoveEmptyFolders(env Env) {
	isRemovable := func(folder string) bool {
		info, err := os.Lstat(folder)
		isBelowHome := strings.HasPrefix(folder, filepath.Clean(env.UserHome)+string(filepath.Separator))
		isIbids := folder == string(env.Home) && !sameFolder(folder, env.UserHome)
		return err == nil && info.IsDir() && (isBelowHome || isIbids)
	}
	for _, change := range p.Changes {
		folder := filepath.Dir(change.Path)
		// Remove fails on a folder that holds anything.
		for isRemovable(folder) && os.Remove(folder) == nil {
			folder = filepath.Dir(folder)
		}
	}
}
