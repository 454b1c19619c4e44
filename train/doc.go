// Package train trains and fine-tunes networks of package forward, by
// back-propagation on the kernels that run them.
//
// [New] copies a network into a [Trainer]. [Trainer.Fit] trains on a whole
// table, and [Trainer.Step] on one batch. [Trainer.Network] returns the result.
//
// The same network, data and seed give the same bits on AVX2, AVX-512 and NEON
// and with any number of threads. The generic path differs from those by rounding.
package train
