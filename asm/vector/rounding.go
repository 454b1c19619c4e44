package vector

// Rounding is the part of a [Machine] that rounds lanes and moves them about.
type Rounding interface{}
