package forward

import (
	"time"

	"github.com/fastforward/fastforward/internal/calibrate"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/network"
)

// A QuantizeReport tells what [Quantize] chose, and what it measured on the samples.
type QuantizeReport struct {
	Layers []LayerChoice // in the order they run
	Tables []TableChoice // likewise
	Rows   int           // in the samples

	// Error is the largest among the outputs. That of an output of floats is its
	// largest change, as a share of its largest magnitude in all the samples. That
	// of any other output is the share of its elements that changed.
	Error float64
	// LabelsChanged counts the rows in which a classifier's label, at any step, or an output that is not of floats, changed.
	LabelsChanged int

	BytesBefore, BytesAfter int64         // of the weights
	TimeBefore, TimeAfter   time.Duration // for a row, when all the samples are run in one call
}

// A LayerChoice is the arithmetic of one dense layer.
type LayerChoice struct {
	In, Out      int
	Quantization Quantization // none for float32
}

// A TableChoice is how one embedding table is stored.
type TableChoice struct {
	Rows, Columns int
	Format        string // such as "float32", "int16" or "int8"
}

// Quantize returns a copy of n in which each layer has the fastest arithmetic, and
// each large embedding table the smallest format, that keeps [QuantizeReport.Error]
// within the tolerance, such as 0.001. The samples are inputs as for [Network.RunFields];
// a few hundred typical rows will do. Layers that cannot gain stay as they are.
func Quantize(n *Network[float32], samples []Data, tolerance float64) (*Network[float32], QuantizeReport, error) {
	rows, err := calibrate.NewSamples(n.inner(), network.AsData(samples))
	if err != nil {
		return nil, QuantizeReport{}, err
	}
	choice, err := calibrate.Choose(n.inner(), rows, tolerance)
	if err != nil {
		return nil, QuantizeReport{}, err
	}
	report := QuantizeReport{
		Rows: rows.Rows, Error: choice.Error, LabelsChanged: choice.LabelsChanged,
		BytesBefore: calibrate.Bytes(n.inner()), BytesAfter: calibrate.Bytes(choice.Network),
	}
	report.TimeBefore, report.TimeAfter = rows.TimeRows(n.inner(), choice.Network)
	g := choice.Network.NarrowGraph()
	report.Layers, report.Tables = layerChoices(g), tableChoices(g)
	return (*Network[float32])(choice.Network), report, nil
}

func layerChoices(g *graph.Graph[float32]) (layers []LayerChoice) {
	for _, node := range g.Nodes {
		if node.Kind != graph.Dense {
			continue
		}
		l := LayerChoice{Quantization: Quantization(node.Quantization)}
		if l.In, l.Out = g.LayerShape(&node); node.Scaling != nil {
			l.Quantization = Int8
		}
		layers = append(layers, l)
	}
	return layers
}

func tableChoices(g *graph.Graph[float32]) (tables []TableChoice) {
	listed := map[int]bool{}
	for _, node := range g.Nodes {
		if node.Kind != graph.Lookup || node.Type != graph.Float || listed[node.Parameter] {
			continue
		}
		p, format := &g.Parameters[node.Parameter], kernel.Unchanged
		if p.Narrow != nil {
			format = p.Narrow.Format
		}
		tables, listed[node.Parameter] = append(tables, TableChoice{p.Rows, p.Columns, format.String()}), true
	}
	return tables
}
