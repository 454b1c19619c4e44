package vector

// HoldConstants loads the constants that describe reads, before a loop that
// will run it, and keeps them for the rest of the function. It leaves the given
// number of registers for everything else. describe must be lane arithmetic alone.
func (b *Builder) HoldConstants(reserved int, describe func(*Builder)) {
	held, rehearsal := map[uint64]Reg{}, *b
	rehearsal.Machine = silent{}
	rehearsal.held = func(bits uint64) Reg {
		if held[bits] == 0 && len(held)+reserved < b.Target().Registers {
			held[bits] = b.Variable(b.Bits(bits))
		}
		return held[bits]
	}
	describe(&rehearsal)
	b.held = func(bits uint64) Reg { return held[bits] }
}

// silent accepts lane arithmetic and emits nothing.
type silent struct{ Machine }

func (silent) NewReg() Reg                     { return 1 }
func (silent) Move(_, _ Reg)                   {}
func (silent) Constant(Reg, uint64)            {}
func (silent) Do(_ Op, _, _, _ Reg)            {}
func (silent) Sqrt(_, _ Reg)                   {}
func (silent) ShiftBits(_, _ Reg, _ int)       {}
func (silent) AddProduct(_, _, _ Reg)          {}
func (silent) Compare(Reg, Relation, Reg) Mask { return 1 }
func (silent) Select(_ Reg, _ Mask, _, _ Reg)  {}
func (silent) Round(_, _ Reg, _ Direction)     {}
func (silent) CopySign(_, _, _ Reg)            {}
func (silent) NewOrder(Reg, int) Order         { return nil }
func (silent) Permute(Reg, []Reg, Order)       {}
