package exact

import (
	"math/big"
	"sync"
)

// widePrecision leaves all the digits of a Number after the largest float64 is reduced modulo 2π.
const widePrecision = 1024 + 2*precision

func wide() *big.Float { return new(big.Float).SetPrec(widePrecision) }

// wideTurn is 2π, by the series of [Pi].
var wideTurn = sync.OnceValue(func() *big.Float {
	sum, term := wide().SetInt64(4), wide().SetInt64(4)
	for k := 1.0; k < widePrecision; k++ {
		sum.Add(sum, term.Quo(term.Mul(term, big.NewFloat(k)), big.NewFloat(2*k+1)))
	}
	return sum
})

func (x Number) withinOneTurn() Number {
	turns, _ := wide().Quo(x.f, wideTurn()).Int(nil)
	return Number{blank().Sub(x.f, wide().Mul(wide().SetInt(turns), wideTurn()))}
}

// Sin returns the sine of an x that is in the range of float64.
func (x Number) Sin() Number {
	x = x.withinOneTurn()
	return series(x, func(k float64) Number { return x.Mul(x).Div(Of(-2 * k * (2*k + 1))) })
}

// Cos returns the cosine of an x that is in the range of float64.
func (x Number) Cos() Number {
	x = x.withinOneTurn()
	return series(one, func(k float64) Number { return x.Mul(x).Div(Of(-2 * k * (2*k - 1))) })
}

// Atan returns the arctangent. It halves the angle until the series converges quickly.
func (x Number) Atan() Number {
	const halvings = 3
	for range halvings {
		x = x.Div(one.Add(one.Add(x.Mul(x)).Sqrt()))
	}
	square := x.Mul(x)
	return series(x, func(k float64) Number { return square.Mul(Of(1 - 2*k)).Div(Of(2*k + 1)) }).scaled(halvings)
}
