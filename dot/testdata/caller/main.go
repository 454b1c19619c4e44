// Caller is compiled to see what is inlined into it.
package main

import "github.com/fastforward/fastforward/dot"

var a, b []float32

func main() {
	println(dot.Product(a, b))
}
