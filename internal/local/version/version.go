// Package version says which build of ibid is running.
package version

import "runtime/debug"

// String returns the module version that Go recorded, or "devel".
func String() string {
	info, _ := debug.ReadBuildInfo()
	return Of(info)
}

// Of is String for the build that info, which may be nil, describes.
func Of(info *debug.BuildInfo) string {
	if info != nil && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
