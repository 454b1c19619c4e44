package neon

import "github.com/fastforward/fastforward/asm/vector"

var (
	widenBytes     = encoding{"sxtl v?.8h, v?.8b", 0x0f08a400}
	addFirstOfPair = encoding{"smlal v?.4s, v?.4h, v?.h[0]", 0x0f402000}
	addLastOfPair  = encoding{"smlal2 v?.4s, v?.8h, v?.h[1]", 0x4f502000}
	addWholes      = encoding{"mla v?.4s, v?.4s, v?.s[0]", 0x6f800000}
	maxSigned      = encoding{"smax v?.4s, v?.4s, v?.4s", 0x4ea06400}
	maxUnsigned    = encoding{"umax v?.4s, v?.4s, v?.4s", 0x6ea06400}
	toFloat        = encoding{"scvtf v?.4s, v?.4s", 0x4e21d800}
)

func (m *machine) LoadWeights(p vector.Product, dst vector.Reg, a vector.Addr) {
	if p == vector.BytePairs {
		m.emit("FMOVD "+mem(a)+", F?", int(a.Base), int(dst))
		m.encode(widenBytes, dst, dst)
	} else {
		m.Load(dst, a)
	}
}

func (m *machine) Accumulate(p vector.Product, sum, weights, factor vector.Reg) {
	switch p {
	case vector.Floats:
		m.AddScaled(sum, weights, factor)
	case vector.Quads:
		m.AddQuads(sum, weights, factor, 0)
	case vector.Wholes:
		m.encode(addWholes, sum, weights, factor)
	default:
		m.low = append(m.low, int(factor)) // the lane's index takes the register's fifth bit
		m.encode(addFirstOfPair, sum, weights, factor)
		m.encode(addLastOfPair, sum, weights, factor)
	}
}

func (m *machine) AccumulateFrom(p vector.Product, sum vector.Reg, a vector.Addr, factor vector.Reg) {
	weights := m.NewReg()
	m.LoadWeights(p, weights, a)
	m.Accumulate(p, sum, weights, factor)
}

func (m *machine) MultiplyFrom(dst vector.Reg, a vector.Addr, b vector.Reg) {
	m.Do(vector.Mul, dst, m.loaded(a), b)
}

func (m *machine) MaxSigned(dst, a, b vector.Reg)   { m.encode(maxSigned, dst, a, b) }
func (m *machine) MaxUnsigned(dst, a, b vector.Reg) { m.encode(maxUnsigned, dst, a, b) }
func (m *machine) ToFloat(dst, a vector.Reg)        { m.encode(toFloat, dst, a) }

func (m *machine) LoadLow(dst vector.Reg, a vector.Addr, bytes int) {
	m.emit([...]string{1: "FMOVS ", 2: "FMOVD "}[bytes]+mem(a)+", F?", int(a.Base), int(dst))
	if bytes == 1 {
		m.emitLanes("VUXTL V?.B8, V?.H8", dst, dst)
	}
	m.emitLanes("VUXTL V?.H4, V?.S4", dst, dst)
}

func (m *machine) StoreLow(a vector.Addr, v vector.Reg, bytes int) {
	low := m.NewReg()
	m.emitLanes("VUZP1 V?.H8, V?.H8, V?.H8", v, v, low)
	if bytes == 2 {
		m.emit("FMOVD F?, "+mem(a), int(low), int(a.Base))
		return
	}
	m.emitLanes("VUZP1 V?.B16, V?.B16, V?.B16", low, low, low)
	m.StoreLane(a, low)
}

func (m *machine) DivideFirst(dst, a, b vector.Reg) { m.emitLanes("FDIVS F?, F?, F?", b, a, dst) }
func (m *machine) SqrtFirst(dst, a vector.Reg)      { m.emitLanes("FSQRTS F?, F?", a, dst) }
