package dot

import (
	"fmt"
	"slices"
	"strings"
)

// A Path is one implementation of the kernels.
type Path uint8

// The paths. All but Generic return the same bits.
const (
	Generic Path = iota // plain Go, usable everywhere
	AVX2                // amd64 with AVX2 and FMA
	AVX512              // amd64 with AVX-512 F, DQ and VL
	NEON                // arm64
)

var pathNames = [...]string{Generic: "generic", AVX2: "avx2", AVX512: "avx512", NEON: "neon"}

var (
	machine = detect()
	usable  = machine.paths()
	best    = usable[0]
)

// Paths returns the paths that are usable here, best first. The last is [Generic].
func Paths() []Path { return slices.Clone(usable) }

// ParsePath returns the path that prints as s, whether or not it is usable here.
func ParsePath(s string) (Path, error) {
	i := slices.Index(pathNames[:], strings.ToLower(s))
	if i < 0 {
		return 0, fmt.Errorf("unknown path %q: the paths are %s", s, strings.Join(pathNames[:], ", "))
	}
	return Path(i), nil
}

// String returns "generic", "avx2", "avx512" or "neon".
func (p Path) String() string {
	if int(p) >= len(pathNames) {
		return fmt.Sprintf("Path(%d)", uint8(p))
	}
	return pathNames[p]
}

// Check returns nil when the path is usable here, and otherwise the reason why not.
func (p Path) Check() error { return machine.check(p) }

func (p Path) mustBeUsable() {
	if !slices.Contains(usable, p) {
		panic("dot: " + p.Check().Error())
	}
}
