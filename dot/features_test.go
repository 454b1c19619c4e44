package dot

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestChoiceOfPaths(t *testing.T) {
	const haswell = "POPCNT AVX AVX2 FMA3 BMI2"
	const skylakeX = haswell + " AVX512F AVX512DQ AVX512VL"
	for _, c := range []struct{ name, assembly, extensions, want string }{
		{"Nehalem", "amd64", "POPCNT", "[generic]"},
		{"Sandy Bridge", "amd64", "POPCNT AVX", "[generic]"},
		{"Piledriver", "amd64", "POPCNT AVX FMA3", "[generic]"},
		{"Haswell without FMA", "amd64", "POPCNT AVX AVX2 BMI2", "[generic]"},
		{"Haswell", "amd64", haswell, "[avx2 generic]"},
		{"Knights Landing", "amd64", haswell + " AVX512F", "[avx2 generic]"},
		{"Skylake-X", "amd64", skylakeX, "[avx512 avx2 generic]"},
		{"Skylake-X with AVX2 off", "amd64", strings.Replace(skylakeX, "AVX2", "", 1), "[generic]"},
		{"arm64", "arm64", "", "[neon generic]"},
		{"purego", "", skylakeX, "[generic]"},
	} {
		f := features{assembly: c.assembly, present: map[string]bool{}}
		for _, extension := range strings.Fields(c.extensions) {
			f.present[extension] = true
		}
		if got := fmt.Sprintf("%v", f.paths()); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestPathNames(t *testing.T) {
	for want, name := range []string{"generic", "avx2", "avx512", "neon"} {
		if p, err := ParsePath(name); err != nil || p != Path(want) || p.String() != name {
			t.Errorf("ParsePath(%q) = %v, %v", name, p, err)
		}
	}
	if _, err := ParsePath("sse"); err == nil {
		t.Error("sse is accepted")
	}
}

// avo writes above each function the extensions that its instructions need.
func TestSourceNeedsOnlyCheckedExtensions(t *testing.T) {
	files, _ := filepath.Glob("../internal/kernel/*_amd64.s")
	if len(files) == 0 {
		t.Fatal("the kernels' assembly is missing")
	}
	header := regexp.MustCompile(`^\w+?(AVX2|AVX512)Float\d+\(.*\n// Requires: (.*)\n`)
	onlyEVEX := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|Z\d+|K\d)\b`)
	integerExtensions := map[Path][]string{AVX2: {"AVXVNNI"}, AVX512: {"AVX512BW", "AVX512VNNI"}}
	for _, file := range append(files, "dot_amd64.s", "../train/internal/kernel/train_amd64.s") {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, function := range strings.Split(string(text), "\n// func ")[1:] {
			name, _, _ := strings.Cut(function, "(")
			match := header.FindStringSubmatch(function)
			if match == nil {
				t.Fatalf("%s lists no extensions", name)
			}
			path, _ := ParsePath(match[1])
			for _, extension := range strings.Split(match[2], ", ") { // legacy SSE is not allowed either
				// The integer kernels check for these themselves, and have loops without them.
				optional := strings.Contains(name, "Integer") && slices.Contains(integerExtensions[path], extension)
				baseline := extension == "MMX+" // prefetching, which every amd64 CPU has
				if !optional && !baseline && !slices.Contains(requirements[path].extensions, extension) {
					t.Errorf("%s needs %s, which %v does not check for", name, extension, path)
				}
			}
			if register := onlyEVEX.FindString(function); path == AVX2 && register != "" {
				t.Errorf("%s uses %s", name, register)
			}
			if strings.Count(function, "\tRET\n") != strings.Count(function, "\tVZEROUPPER\n\tRET\n") {
				t.Errorf("%s returns without VZEROUPPER", name)
			}
		}
	}
}
