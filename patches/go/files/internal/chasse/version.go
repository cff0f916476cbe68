package chasse

import "runtime/debug"

// patches/go/apply writes the version of x/crypto that it copied here.
const copied = "VERSION"

// Go takes a replace at its word. If its version is edited, Go builds this copy and reports it as the
// newer release, whose security fixes it lacks. Nothing can see that before the program is linked.
func init() {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return
	}
	for _, module := range build.Deps {
		if module.Path == "golang.org/x/crypto" && module.Version != copied {
			panic("go.mod replaces golang.org/x/crypto " + module.Version + " with a copy of " + copied +
				"; run chasse's patches/go/apply again")
		}
	}
}
