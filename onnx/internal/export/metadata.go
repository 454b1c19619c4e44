package export

import (
	"strconv"

	"github.com/fastforward/fastforward/internal/graph"
)

const (
	metadataKey = "fastforward.graph"
	// format changes with the metadata, not with the spelling of a form.
	// Format 1 was a plain stack, and had no metadata.
	format = 3
)

// metadata is what operators cannot say. It gives names, and narrows the rows
// that a network takes, but nothing in it can change what is computed from them.
type metadata struct {
	header
	Parameters map[string]parameterNote `json:"parameters,omitempty"` // by the name of their tensor
	Axes       []axisNote               `json:"axes,omitempty"`
	Inputs     []fieldNote              `json:"inputs"`
	Outputs    []fieldNote              `json:"outputs"`
	Label      text                     `json:"label,omitempty"`
	Scores     int                      `json:"scores,omitempty"` // the output that the label is about
	Flags      []text                   `json:"flags,omitempty"`  // the classes of a multilabel classifier
	// Order lists the tensors of the nodes, if a file cannot have them in the
	// graph's order. That order decides the order of the weights.
	Order []string `json:"order,omitempty"`
}

// A header is the part that all formats share.
type header struct {
	Format  int  `json:"format"`
	Float64 bool `json:"float64,omitempty"`
}

type parameterNote struct {
	Name text   `json:"name,omitempty"`
	Role string `json:"role"`
	Rows int    `json:"rows"`
}

type fieldNote struct {
	Name    text       `json:"name"`
	Axis    graph.Axis `json:"axis,omitempty"`    // of an input
	Runs    int        `json:"runs,omitempty"`    // of an input with an axis
	AsFloat bool       `json:"asFloat,omitempty"` // an input of integers that is only ever cast to floats
}

// An axisNote is a [graph.AxisInfo]. An axis without a stride is given.
type axisNote struct {
	Name   text         `json:"name"`
	From   []graph.Axis `json:"from,omitempty"`
	Plus   int          `json:"plus,omitempty"`
	Stride int          `json:"stride,omitempty"`
	Cap    int          `json:"cap,omitempty"`
	Least  int          `json:"least,omitempty"`
	Most   int          `json:"most"`
}

var roleNames = []string{graph.Literal: "literal", graph.Fixed: "fixed", graph.Trained: "trained"}

// A text keeps bytes that are not UTF-8, which JSON alone would replace.
type text string

func (t text) MarshalText() ([]byte, error) {
	quoted := strconv.QuoteToASCII(string(t))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (t *text) UnmarshalText(escaped []byte) error {
	s, err := strconv.Unquote(`"` + string(escaped) + `"`)
	*t = text(s)
	return err
}
