package tensorfile

import (
	"bufio"
	"fmt"
	"math"

	"github.com/fastforward/fastforward/dot"
)

// ReadValues decodes t, whose data is next in r.
func ReadValues[T dot.Float](r *bufio.Reader, t *Tensor) ([]T, error) {
	precision := t.Precision()
	size := precision.Size()
	values := make([]T, (t.Offsets[1]-t.Offsets[0])/int64(size))
	for done := 0; done < len(values); {
		chunk, err := r.Peek(min(len(values)-done, r.Size()/size) * size)
		if err != nil {
			return nil, err
		}
		for i := range len(chunk) / size {
			x := precision.Decode(chunk, i)
			values[done] = T(x)
			if !(math.Abs(float64(values[done])) <= math.MaxFloat64) {
				return nil, fmt.Errorf("element %d is %v, which is not a finite %T", done, x, T(0))
			}
			done++
		}
		if _, err := r.Discard(len(chunk)); err != nil {
			return nil, err
		}
	}
	return values, nil
}
