// Package bench times dot products and networks on the CPU at hand.
//
// [Standard] and [Model] time every path beside the generic one and return a
// [Report], which is what "ffwd bench" prints. Under them lie [Workloads],
// [Compare] and [Race], with which the module in bench/peers races other
// libraries.
//
// A machine's speed drifts with its clock rate and its other work. Competitors
// therefore take short turns within one run, and their medians are compared.
package bench
