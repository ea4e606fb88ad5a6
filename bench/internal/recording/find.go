package recording

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Find lists the files among paths and the regular files under its folders,
// sorted. A file that several names lead to is listed once, by the first.
// A file that is read as part of another, such as a database's log, is left out.
// Inside a folder, links to files are followed and links to folders are not.
func Find(paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.IsDir():
			files, err = appendFolder(files, path)
		default:
			files = append(files, filepath.Clean(path))
		}
		if err != nil {
			return nil, PlainError(err)
		}
	}
	slices.Sort(files)
	parts := readAsPart(files)
	isPart := func(file string) bool { return parts[file] || isCompanion(file, files) }
	return distinct(slices.DeleteFunc(slices.Clone(files), isPart)), nil
}

// isCompanion knows a file that is read as part of a database among the sorted files.
func isCompanion(file string, files []string) bool {
	return slices.ContainsFunc(sqliteCompanions, func(ending string) bool {
		database, cut := strings.CutSuffix(file, ending)
		_, listed := slices.BinarySearch(files, database)
		return cut && listed
	})
}

// distinct keeps the first of the names that lead to one file.
func distinct(files []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(files, func(file string) bool {
		key := resolve(file)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func appendFolder(files []string, folder string) ([]string, error) {
	// The separator makes the walk enter a folder that is named by a link.
	err := filepath.WalkDir(folder+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
		if err == nil && isRegular(path) {
			files = append(files, path)
		}
		return err
	})
	return files, err
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// resolve gives the one true name of path, as far as it can be told.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path
}

// PlainError leaves the name of the system call out of an error.
func PlainError(err error) error {
	var failed *fs.PathError
	if errors.As(err, &failed) {
		return fmt.Errorf("%s: %w", failed.Path, failed.Err)
	}
	return err
}
