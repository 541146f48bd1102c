package cli

import "runtime/debug"

// version is set by the linker in releases and in the image: -ldflags "-X .../internal/cli.version=v1.2.3".
var version string

// Version returns the version that the linker set, or else the one that Go derived from the module or the clone.
func Version() string {
	if version != "" {
		return version
	}
	build, ok := debug.ReadBuildInfo()
	if !ok || build.Main.Version == "" {
		return "(devel)"
	}
	return build.Main.Version
}
