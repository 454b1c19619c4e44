package vector

// Strided addresses rows that lie a fixed distance apart, with as few pointers
// as the target allows.
type Strided struct {
	b        *Builder
	pointers []Int
	stride   Int
}

// Strided addresses a number of rows from first, which it takes over.
func (b *Builder) Strided(first, stride Int, rows int) Strided {
	s, reach := Strided{b, []Int{first}, stride}, b.Target().Reach
	for row := reach; row < rows; row += reach {
		next := b.Address(s.At(row-1, 0))
		b.AddInt(next, stride)
		s.pointers = append(s.pointers, next)
	}
	return s
}

// From addresses other rows that lie as far apart as those of s.
func (s Strided) From(first Int, rows int) Strided { return s.b.Strided(first, s.stride, rows) }

// At returns the address offset bytes into a row.
func (s Strided) At(row, offset int) Addr {
	reach := s.b.Target().Reach
	a := At(s.pointers[row/reach], offset)
	if row%reach > 0 {
		a.Index, a.Scale = s.stride, row%reach
	}
	return a
}

// Advance moves all the rows on by n bytes.
func (s Strided) Advance(n int) {
	for _, p := range s.pointers {
		s.b.Advance(p, n)
	}
}
