// Package version says which build of ibid is running.
package version

import "runtime/debug"

// String returns the module version that Go recorded, or "devel".
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
