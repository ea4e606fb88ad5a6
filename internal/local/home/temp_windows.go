package home

import "os"

// privateTempDir relies on Windows giving each user their own.
func privateTempDir() (string, error) { return os.TempDir(), nil }
