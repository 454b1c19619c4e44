package lower

import (
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// Info describes a model's rows.
type Info struct {
	Precision                 modelfile.Precision
	Opset                     int
	InputFields, OutputFields []Field
	Classes                   []string
	Multilabel                bool
	ScoreField                int
	Threshold                 float64
}

// A Field is the part of a row that belongs to one named input or output.
type Field struct {
	Name          string
	Offset, Width int
}

var precisions = map[ir.Type]modelfile.Precision{ir.Float16: modelfile.Float16, ir.BFloat16: modelfile.BFloat16, ir.Float32: modelfile.Float32, ir.Float64: modelfile.Float64}
