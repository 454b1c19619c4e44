package dot

import (
	"fmt"
	"strings"
)

// features is all that the choice of a path depends on.
type features struct {
	assembly string          // the architecture whose kernels are built in, if any
	present  map[string]bool // extensions that the CPU, the system and GODEBUG all allow
}

// requirements lists every extension that a path's kernels use. NEON is part
// of the arm64 baseline.
var requirements = map[Path]struct {
	architecture string
	extensions   []string
}{
	AVX2:   {"amd64", []string{"AVX", "AVX2", "FMA3", "POPCNT"}},
	AVX512: {"amd64", []string{"AVX", "AVX2", "FMA3", "POPCNT", "BMI2", "AVX512F", "AVX512DQ", "AVX512VL"}},
	NEON:   {"arm64", nil},
}

func (f features) paths() []Path {
	var paths []Path
	for _, p := range []Path{AVX512, AVX2, NEON, Generic} {
		if f.check(p) == nil {
			paths = append(paths, p)
		}
	}
	return paths
}

func (f features) check(p Path) error {
	if p == Generic {
		return nil
	}
	needs, known := requirements[p]
	if !known {
		return fmt.Errorf("%v is not a path", p)
	}
	if f.assembly != needs.architecture {
		return fmt.Errorf("%v needs a build for %s without the purego tag", p, needs.architecture)
	}
	var missing []string
	for _, extension := range needs.extensions {
		if !f.present[extension] {
			missing = append(missing, extension)
		}
	}
	if missing != nil {
		return fmt.Errorf("%v needs %s, which this CPU lacks or the system or GODEBUG has turned off",
			p, strings.Join(missing, ", "))
	}
	return nil
}
