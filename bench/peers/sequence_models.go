package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/advancedclimatesystems/gonnx/onnx"
	"google.golang.org/protobuf/proto"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

func (s settings) sequenceCases() (cases []sequenceCase) {
	for _, firstToken := range []bool{false, true} {
		for _, texts := range []struct{ rows, shortest, longest int }{{1, 12, 12}, {32, 8, 64}, {8, 40, 256}, {1, 512, 512}} {
			name, rows := "minilm", fmt.Sprintf("%d of %d to %d", texts.rows, texts.shortest, texts.longest)
			if firstToken {
				name = "minilm-first-token"
			}
			if texts.rows == 1 {
				rows = fmt.Sprint("1 of ", texts.longest)
			}
			cases = append(cases, sequenceCase{name, rows, func() (*sequenceRace, error) {
				return miniLM(s.models, seededLengths(texts.rows, texts.shortest, texts.longest), firstToken)
			}})
		}
	}
	for _, rows := range usualRows {
		cases = append(cases, sequenceCase{"history", fmt.Sprint(rows), func() (*sequenceRace, error) { return history(rows) }})
	}
	for _, rows := range usualRows {
		cases = append(cases, sequenceCase{"bag", fmt.Sprint(rows), func() (*sequenceRace, error) { return weightedBag(rows) }})
	}
	return cases
}

func seededLengths(rows, shortest, longest int) []int {
	random := rand.New(rand.NewPCG(uint64(rows), 2))
	return drawn(rows, func() int { return shortest + random.IntN(longest-shortest+1) })
}

// seededIDs returns ids from lowest up to limit, for each step of some rows.
func seededIDs(p port, lengths []int, lowest, limit int64) sequence {
	s, random := sequence{tensor{port: p, ids: []int64{}}, lengths}, rand.New(rand.NewPCG(uint64(limit), 3))
	for _, n := range lengths {
		s.ids = append(s.ids, drawn(n, func() int64 { return lowest + random.Int64N(limit-lowest) })...)
	}
	return s
}

// miniLM is the published Xenova/all-MiniLM-L6-v2. A reranker or a classifier reads its first token alone.
func miniLM(folder string, lengths []int, firstToken bool) (*sequenceRace, error) {
	const width = 384
	folder = filepath.Join(folder, "all-MiniLM-L6-v2")
	ids, err := tokenized(folder, lengths)
	if err != nil {
		return nil, err
	}
	r := &sequenceRace{rows: len(lengths), output: sequence{tensor{port: floatPort("last_hidden_state", width)}, lengths}, inputs: []sequence{
		{tensor{port: idPort("input_ids", 1, 0), ids: ids}, lengths},
		seededIDs(idPort("attention_mask", 1, 2), lengths, 1, 2), seededIDs(idPort("token_type_ids", 1, 2), lengths, 0, 1),
	}}
	if firstToken {
		r.output = sequence{tensor: tensor{port: floatPort("first_token", width)}}
	}
	read := func(name string) ([]byte, error) {
		file, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil || !firstToken {
			return file, err
		}
		var m onnx.ModelProto
		if err := proto.Unmarshal(file, &m); err != nil {
			return nil, err
		}
		g := graph{GraphProto: m.Graph}
		g.rename(g.node("Gather", axis(1), g.Output[0].Name, g.index(0)), r.output.name)
		g.Output = []*onnx.ValueInfoProto{r.output.declaration()}
		return proto.Marshal(&m)
	}
	var floatErr, int8Err error
	r.file, floatErr = read("onnx/model.onnx")
	r.int8File, int8Err = read("onnx/model_quantized.onnx")
	return r, errors.Join(floatErr, int8Err)
}

const prose = `The ferry left the harbour an hour late, because fog had closed the channel. Most of the passengers stayed inside,
reading or asleep, while the crew checked the cars on the lower deck. By noon the wind had risen and the coast came into view:
low hills, a lighthouse, and a town whose cannery shut in 1987. How much does a return ticket cost in winter? `

// tokenized returns the ids of texts that have the given lengths, each from another place in some repeated prose.
func tokenized(folder string, lengths []int) (ids []int64, err error) {
	tokenizer, err := text.LoadTokenizer(folder)
	if err != nil {
		return nil, err
	}
	words := strings.Fields(strings.Repeat(prose, 16))
	for i, n := range lengths {
		ids = append(ids, tokenizer.Truncating(n).Encode(strings.Join(words[7*i:], " ")).IDs...)
	}
	return ids, nil
}

// write sets the race's file to a graph of its inputs.
func (r *sequenceRace) write(write func(graph) string) (*sequenceRace, error) {
	m := model{outputs: []port{r.output.port}}
	for _, in := range r.inputs {
		in.open = in.lengths != nil
		m.inputs = append(m.inputs, in.port)
	}
	var err error
	r.file, err = m.file(func(g graph) []string { return []string{write(g)} }, dialect{opset: opset})
	return r, err
}

// history scores candidates against one user's 50 last items, as Deep Interest Network does:
//
//	h, c = table(history), table(items).expand_as(h)
//	weights = attend(cat([h, c, h - c, h * c], -1)).softmax(1)
//	score(cat([(weights * h).sum(1), table(items)[:, 0]], 1))
func history(candidates int) (*sequenceRace, error) {
	const width, steps = 32, 50
	seen, items := idPort("history", 1, categories), seededIDs(idPort("items", 1, categories), []int{candidates}, 0, categories)
	seen.shared, items.lengths = true, nil
	r := &sequenceRace{rows: candidates, inputs: []sequence{seededIDs(seen, []int{steps}, 0, categories), items}}
	r.output.port = floatPort("score", 1)
	return r.write(func(g graph) string {
		table := g.floats(normal(1, categories*width, 0.5), categories, width)
		h, c := g.op("Gather", table, "history"), g.op("Gather", table, "items")
		difference := g.op("Sub", h, c)
		all := func(x string) string { return g.op("Expand", x, g.op("Shape", difference)) }
		features := g.node("Concat", axis(-1), all(h), all(c), difference, g.op("Mul", h, c))
		for _, l := range perceptron(forward.Identity, 4*width, 64, 32, 1) {
			if features = g.op("Add", g.product(features, l.Weights, l.In), g.floats(l.Bias, l.Out)); l.Out > 1 {
				features = g.op("Relu", features)
			}
		}
		interest := g.sum(g.op("Mul", g.node("Softmax", axis(1), features), h), 1, 0)
		return g.stack(g.node("Concat", axis(1), interest, g.sum(c, 1, 0)), perceptron(forward.Sigmoid, 2*width, 128, 64, 1))
	})
}

// weightedBag is a sparse input of 5 to 100 features a row: score((table(ids) * weights[..., None]).sum(1).relu()).
func weightedBag(rows int) (*sequenceRace, error) {
	const width, features = 64, 100_000
	ids := seededIDs(idPort("ids", 1, features), seededLengths(rows, 5, 100), 0, features)
	r := &sequenceRace{rows: rows, inputs: []sequence{ids, {tensor{port: floatPort("weights", 1), floats: normal(2, len(ids.ids), 1)}, ids.lengths}}}
	r.output.port = floatPort("score", 1)
	return r.write(func(g graph) string {
		terms := g.op("Mul", g.lookup(1, features, width, "ids"), g.op("Unsqueeze", "weights", g.list(2)))
		return g.stack(g.op("Relu", g.sum(terms, 1, 0)), perceptron(forward.Sigmoid, width, 64, 1))
	})
}
