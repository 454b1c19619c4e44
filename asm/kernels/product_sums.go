package kernels

import (
	"math/bits"

	"github.com/fastforward/fastforward/asm/vector"
)

var runPairRecord = &vector.Record{Type: "runPair", Fields: []string{"a", "b"}}

// productSumKernels returns the parts of kernel.ProductSums.
func productSumKernels() []Kernel {
	return []Kernel{{
		Name: "productSums", Slot: "productSums", Describe: productSums,
		Params: recordParams([]string{"dst", "a", "b"}, runPairRecord.Params("pairs"), []string{"count", "length", "atOnce"}),
	}, {
		Name: "stripSums", Slot: "stripSums", Describe: stripSums,
		Params: params([]string{"dst", "a", "strip"}, []string{"rows", "lines", "dstStride", "lanes"}, nil),
	}}
}

// productSums multiplies pairs of runs and sums the rounded products as row.sum
// does. It takes four pairs at a time, or as many as there are lanes, to share the folds.
func productSums(b *vector.Builder) {
	atOnce := min(4, b.Lanes)
	apart := b.Lanes / atOnce // the lanes between two results of the fold
	results := laneOrder(b, b.Mul(laneNumbers(b), b.Const(float64(apart))))
	dst, pairs, four := b.Arg("dst"), b.Arg("pairs"), b.NewTail(b.Arg("atOnce"))
	b.InSteps(b.Arg("count"), atOnce, func() {
		var runs []vector.Int
		for i := range 2 * atOnce {
			side := runPairRecord.Fields[i%2]
			runs = append(runs, b.LoadWord(runPairRecord.Field(pairs, i/2, side)))
			b.AddInt(runs[i], b.Arg(side))
		}
		slots := rowSumBytes / b.Bytes
		partials := zeros(b, atOnce*slots)
		sweep(b, b.Arg("length"), runs, func(c cursor) {
			for i := range atOnce {
				own := partials[i*slots:][:slots]
				rotate(b, own, b.Add(vector.Of(own[0]), b.Mul(c.read(runs[2*i]), c.read(runs[2*i+1]))))
			}
		})
		var sums []vector.Reg
		for i := range atOnce {
			sums = append(sums, b.Reg(foldRegisters(b, partials[i*slots:][:slots])))
		}
		if total := foldTogether(b, sums); apart == 1 {
			b.Store(vector.At(dst, 0), b.Reg(total))
		} else {
			b.StoreTail(vector.At(dst, 0), b.Reg(permuted(b, total, results)), four)
		}
		b.Advance(dst, atOnce*b.Size)
		b.Advance(pairs, atOnce*runPairRecord.Bytes())
	})
	b.Return()
}

// stripSums is productSums for each row of a with each column of one vector of
// a strip. Both are padded with zeros to whole lines of rowSumBytes. A lane holds
// a column, so each partial sum takes a register.
func stripSums(b *vector.Builder) {
	line := rowSumBytes / b.Size
	// The fewer sums are made at a time, the more of the strip stays in registers. But each group is a loop over the lines.
	b.IfAtLeast(b.Arg("lines"), 2, func() { stripSumsInGroups(b, line/2, true) }, func() { stripSumsInGroups(b, 1, false) })
	b.Return()
}

// stripSumsInGroups makes some partial sums at a time, and folds them as soon as the order of foldRegisters allows.
func stripSumsInGroups(b *vector.Builder, group int, manyLines bool) {
	line, stripBytes := rowSumBytes/b.Size, stripVectors*b.Bytes
	dst, row, strip, used := b.Arg("dst"), b.Arg("a"), b.Arg("strip"), newPart(b, b.Arg("lanes"))
	var held []vec // the first line of the strip, as far as registers are to spare
	for k := range min(line, b.Target().Registers-group-bits.Len(uint(line/group))) {
		held = append(held, b.Read(vector.At(strip, k*stripBytes)))
	}
	stride, lines := b.ByteArg("dstStride"), b.Arg("lines")
	rowBytes := b.Copy(lines)
	b.Scale(rowBytes, rowSumBytes)
	product := func(x, z vector.Int, k int, held []vec) vector.Reg {
		result := b.NewReg()
		if k < len(held) {
			b.MulByElement(result, b.Reg(held[k]), vector.At(x, k*b.Size))
		} else {
			b.Broadcast(result, vector.At(x, k*b.Size))
			b.MultiplyFrom(result, vector.At(z, k*stripBytes), result)
		}
		return result
	}
	// fold returns the total of the partial sums first, first+apart, and so on.
	var fold func(first, apart int) vec
	fold = func(first, apart int) vec {
		if line/apart > group {
			return b.Add(fold(first, 2*apart), fold(first+apart, 2*apart))
		}
		var partials []vector.Reg
		for k := first; k < line; k += apart {
			partials = append(partials, product(row, strip, k, held))
		}
		if manyLines {
			x, z := b.Copy(row), b.Copy(strip)
			b.Repeat(b.Address(vector.At(lines, -1)), func() {
				b.Advance(x, rowSumBytes)
				b.Advance(z, line*stripBytes)
				for i, partial := range partials {
					b.Do(vector.Add, partial, partial, product(x, z, first+apart*i, nil))
				}
			})
		}
		return foldRegisters(b, partials)
	}
	b.Repeat(b.Arg("rows"), func() {
		used.store(b.Reg(maths{b}.plusZero(fold(0, 1))), vector.At(dst, 0))
		b.AddInt(dst, stride)
		b.AddInt(row, rowBytes)
	})
}
