module github.com/fastforward/fastforward/bench/peers/text/gomlx

go 1.27.3

require (
	github.com/gomlx/compute v0.1.47
	github.com/gomlx/gomlx v0.28.52
	github.com/gomlx/onnx-gomlx v0.5.37
	github.com/fastforward/fastforward/bench/peers/text/side v0.0.0
)

require (
	github.com/go-logr/logr v1.4.3 // indirect
	github.com/gomlx/compute-onnx v0.1.46 // indirect
	github.com/gomlx/exceptions v0.0.3 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	golang.org/x/exp v0.0.0-20260908205506-85c1c2202aba // indirect
	google.golang.org/protobuf v1.36.11 // indirect
	k8s.io/klog/v2 v2.140.0 // indirect
)

replace github.com/fastforward/fastforward/bench/peers/text/side => ../side
