package safetensors

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func linear(name string, in, out int) layer {
	return layer{name: name, weight: &tensor{Shape: []int{out, in}}}
}

// parseLayers reads layers written as "name in out; name in out".
func parseLayers(t *testing.T, text string) []layer {
	var layers []layer
	for entry := range strings.SplitSeq(text, ";") {
		var name string
		var in, out int
		if _, err := fmt.Sscan(entry, &name, &in, &out); err != nil {
			t.Fatal(err)
		}
		layers = append(layers, linear(name, in, out))
	}
	return layers
}

func reversed(layers []layer) []layer {
	layers = slices.Clone(layers)
	slices.Reverse(layers)
	return layers
}

func TestOrderIsInferred(t *testing.T) {
	for _, text := range []string{
		"0 4 4; 2 4 4; 10 4 4",
		"l09 4 4; l10 4 4; l100000000000000000000 4 4",
		"0 4 4; 1.0 4 4; 1.2 4 4; 2.linear 4 4",
		"blocks.0.fc1 4 8; blocks.0.fc2 8 4; blocks.1.fc1 4 8; blocks.1.fc2 8 4",
		"fc1 4 8; fc2 8 8; out 8 2",
		"fc 4 8; fc2 8 2",
		"stem 4 8; hidden 8 8; head 8 2",
		"trunk.0 4 8; trunk.2 8 8; head.0 8 8; head.2 8 2",
	} {
		want := parseLayers(t, text)
		if got, err := order(reversed(want), nil); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestUnclearOrderIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"encoder.0 8 4; encoder.2 4 2; decoder.0 2 4; decoder.2 4 8": "ambiguous",
		"stem 4 8; left 8 8; right 8 8; head 8 2":                    "ambiguous",
		"trunk 4 8; policy 8 3; value 8 1":                           "one chain",
		"0 8 2; 2 4 8":                                               `"0" (8 to 2) cannot feed layer "2" (4 to 8)`,
	} {
		if _, err := order(parseLayers(t, text), nil); !errors.Is(err, ErrOrder) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want ErrOrder and %q", text, err, want)
		}
	}
}

func TestNamedOrder(t *testing.T) {
	want := parseLayers(t, "2 4 8; b 8 8; 1 8 4")
	if got, err := order(reversed(want), []string{"2", "b", "1"}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for names, mention := range map[string]string{
		"2 1":     `leaves out "b"`,
		"2 b b 1": `cannot take "b"`,
		"2 c 1":   `cannot take "c"`,
		"2 1 b":   "cannot feed",
	} {
		if _, err := order(reversed(want), strings.Fields(names)); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("%s: got %v, want a mention of %q", names, err, mention)
		}
	}
}

// chains finds every order in which rest can follow start, by trying them all.
func chains(start, rest []layer) (found [][]layer) {
	if len(rest) == 0 {
		return [][]layer{start}
	}
	for i, l := range rest {
		if len(start) == 0 || start[len(start)-1].out() == l.in() {
			found = append(found, chains(append(slices.Clone(start), l), slices.Concat(rest[:i], rest[i+1:]))...)
		}
	}
	return found
}

func TestWidthsDecideExactlyWhenOneOrderChains(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(1, 6)
		var layers []layer
		out := width.Draw(t, "first")
		for i := range rapid.IntRange(2, 7).Draw(t, "layers") {
			in := out
			if rapid.IntRange(0, 9).Draw(t, "break") == 9 {
				in = width.Draw(t, "in")
			}
			out = width.Draw(t, "out")
			layers = append(layers, linear(string(rune('z'-i)), in, out))
		}
		got, err := order(layers, nil)
		if all := chains(nil, layers); (err == nil) != (len(all) == 1) || err == nil && !slices.Equal(got, all[0]) {
			t.Fatalf("%v chain in %d ways, but got %v, %v", layers, len(all), got, err)
		}
	})
}
