package kernel

// ARM multiplies bytes eight or sixteen times as fast as int16, so there a split
// product computes an Int16 layer from bytes. Each number n is stored as two
// signed ones, high = n >> 8 and low = n&255 - 128. Since
//
//	256×high + low = n - 128
//
// rows and weights have the zero point -128, which the trailers take out. The
// tiles add up the four products of bytes with shifts, exactly and modulo 2³².
//
// A row, and an output's weights, then are bytes in this order:
//
//	low of inputs 0 to 7, high of inputs 0 to 7, low of inputs 8 to 15, …
const (
	splitZeroPoint = -128
	splitGroup     = 8
)

// splitIntoBytes returns the bytes of a matrix whose rows have a width, which it pads with zeros to whole groups.
func splitIntoBytes(matrix []int16, width int) []int8 {
	padded := roundUp(width, splitGroup)
	bytes := make([]int8, 0, len(matrix)/width*2*padded)
	for ; len(matrix) > 0; matrix = matrix[width:] {
		for first := 0; first < width; first += splitGroup {
			var group [splitGroup]int16
			copy(group[:], matrix[first:width])
			for _, n := range group {
				bytes = append(bytes, int8(n&255+splitZeroPoint))
			}
			for _, n := range group {
				bytes = append(bytes, int8(n>>8))
			}
		}
	}
	return bytes
}

// joinBytes undoes splitIntoBytes.
func joinBytes(matrix []int16, bytes []int8, width int) {
	for ; len(matrix) > 0; matrix, bytes = matrix[width:], bytes[2*roundUp(width, splitGroup):] {
		for i := range width {
			low := i/splitGroup*2*splitGroup + i%splitGroup
			matrix[i] = int16(bytes[low+splitGroup])<<8 + int16(bytes[low]) - splitZeroPoint
		}
	}
}
