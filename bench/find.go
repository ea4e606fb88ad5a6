package bench

import "github.com/ibid/ibid/bench/internal/recording"

// Find returns the files among paths, and below them, that may be recordings.
func Find(paths []string) ([]string, error) { return recording.Find(paths) }

// Mine returns the places below a user's home folder where hosts keep their sessions.
func Mine(home string) []string { return recording.Mine(home) }
