package neon

import (
	"errors"
	"slices"

	"github.com/fastforward/fastforward/asm/vector"
)

// An instruction is a line of assembly that waits for its real registers.
type instruction struct {
	registers []int // virtual
	print     func(real []int) string
	label     vector.Label // defined by this line
	jumpsTo   vector.Label
}

// The registers that may be handed out. Go reserves R18 and R27 to R30, the
// linker may use R16 and R17, and R26 points to the constants.
var (
	intRegisters    = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25}
	vectorRegisters = []int{
		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
		16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
	}
)

// allocate gives each virtual register a real one for its whole life, by linear
// scan. The first mention of a register must be a write that does not depend on
// an earlier round of a loop. If some must be low, the other vectors are taken
// from the top.
func allocate(code []instruction, isVector []bool, low []int) (real []int, err error) {
	first, last := lifetimes(code, len(isVector))
	free := map[bool][]int{false: slices.Clone(intRegisters), true: slices.Clone(vectorRegisters)}
	real = make([]int, len(isVector))
	for line := range code {
		for r, kind := range isVector {
			if first[r] == line {
				if len(free[kind]) == 0 {
					return nil, errors.New("out of registers")
				}
				slices.Sort(free[kind])
				mustBeLow := slices.Contains(low, r)
				if kind && low != nil && !mustBeLow {
					slices.Reverse(free[kind])
				}
				real[r], free[kind] = free[kind][0], free[kind][1:]
				if mustBeLow && real[r] > 15 {
					return nil, errors.New("out of low registers")
				}
			}
		}
		for r, kind := range isVector {
			if last[r] == line {
				free[kind] = append(free[kind], real[r])
			}
		}
	}
	return real, nil
}

// lifetimes returns the first and last line on which each register is needed, or -1.
func lifetimes(code []instruction, registers int) (first, last []int) {
	first, last = slices.Repeat([]int{-1}, registers), slices.Repeat([]int{-1}, registers)
	labels := map[vector.Label]int{}
	for line, in := range code {
		for _, r := range in.registers {
			if first[r] < 0 {
				first[r] = line
			}
			last[r] = line
		}
		if in.label != "" {
			labels[in.label] = line
		}
		// What was set before a loop and is used in it must survive every round.
		if top, backwards := labels[in.jumpsTo]; backwards {
			for r := range last {
				if first[r] < top && last[r] > top {
					last[r] = line
				}
			}
		}
	}
	return first, last
}
