package bench

import "github.com/ibid/ibid/bench/internal/recording"

// Mine returns the places below a user's home folder where hosts keep their sessions.
func Mine(home string) []string { return recording.Mine(home) }
