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
// Links are followed.
func Find(paths []string) ([]string, error) {
	var files []string
	entered := map[string]bool{}
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.IsDir():
			files, err = appendFolder(files, path, entered)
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

// appendFolder enters no folder twice, and follows no link to one that holds the link.
func appendFolder(files []string, folder string, entered map[string]bool) ([]string, error) {
	place := resolve(folder)
	if entered[place] {
		return files, nil
	}
	entered[place] = true
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, statErr := os.Stat(path)
		switch {
		case err != nil || statErr != nil:
		case info.Mode().IsRegular():
			files = append(files, path)
		case info.IsDir() && !holds(resolve(path), place):
			files, err = appendFolder(files, path, entered)
		}
	}
	return files, err
}

func holds(outer, inner string) bool {
	path, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(path)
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
