package main

import (
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"

	"github.com/fastforward/fastforward/asm/neon"
)

func TestEveryWordIsItsMnemonic(t *testing.T) {
	line := regexp.MustCompile(`WORD \$0x(\w{8}) // (.*)`)
	checked := 0
	for _, u := range units {
		assembly, _, err := u.generate(neon.NewFile())
		if err != nil {
			t.Fatal(err)
		}
		words := line.FindAllStringSubmatch(string(assembly), -1)
		if len(words) != strings.Count(string(assembly), "WORD") {
			t.Fatalf("%s: only %d words have a mnemonic", u.stem, len(words))
		}
		for _, word := range words {
			if strings.HasPrefix(word[2], "sdot") || strings.HasPrefix(word[2], "smmla") {
				continue // x/arch does not know these; .ci/model-tiles has LLVM decode them
			}
			checked++
			bits, _ := strconv.ParseUint(word[1], 16, 32)
			decoded, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, uint32(bits)))
			if got := arm64asm.GNUSyntax(decoded); err != nil || got != word[2] {
				t.Errorf("%s: %s disassembles to %q (%v)", u.stem, word[0], got, err)
			}
		}
	}
	if checked == 0 {
		t.Error("no word was found")
	}
}
