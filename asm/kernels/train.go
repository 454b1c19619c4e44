package kernels

import "github.com/fastforward/fastforward/asm/vector"

// Train returns the kernels that only training needs.
func Train(vector.Target) []Kernel { return nil }
