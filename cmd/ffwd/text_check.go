package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/text"
)

// leastCosine is that below which quantising has ruined an embedding.
const leastCosine = 0.98

func (k *checkCommand) checkText(c *console) error {
	source, err := k.openText(k.Model)
	if err != nil {
		return err
	}
	var info text.Info
	var texts *textStream // opened once there is a model
	ch, err := newChecker(source.quantization != 0, func(opts ...forward.Option) (*forward.Network[float32], predictor[float32], error) {
		model, err := source.loadToRun(opts...)
		if err != nil {
			return nil, nil, err
		}
		info = model.Info()
		return model.Network(), func(in *rows[float32]) (results[float32], error) {
			return (&textPredictor{model: model, pairing: texts.pairing}).predict(in)
		}, nil
	})
	if err != nil {
		return err
	}
	if k.input != nil {
		texts, err = openTexts(k.input, k.textFlags, k.tableFlags, nil)
	} else {
		texts, err = openSampleTexts(info, len(sampleTexts))
	}
	if err == nil && k.expected != nil {
		ch.expected, err = openExpectedOfTexts(k.expected, k.tableFlags, info)
	}
	if err != nil {
		return err
	}
	ch.plan(k.textRules(ch, info))

	cosine, hasCosine := 1.0, ch.unquantized != nil && info.Task == text.Embeds
	if err := ch.compareAll(texts.stream, textsPerThread, func() {
		if hasCosine {
			cosine = min(cosine, lowestCosine(ch.paths[0].latest, ch.unquantized.latest))
		}
	}); err != nil {
		return err
	}
	var l cli.Listing
	var failure error
	if l.Addf("Texts: %d", ch.rows); hasCosine {
		if l.Addf("Lowest cosine with float32: %.7f", cosine); !(cosine >= leastCosine) {
			failure = fmt.Errorf("--quantize takes a cosine below %v", leastCosine)
		}
	}
	failure = cmp.Or(failure, ch.report(&l, outputNames(textSignature(info))))
	return errors.Join(l.Print(c.stdout), failure)
}

// encoderTolerances are wider than [quantizedTolerances]: once one value has rounded the
// other way, dozens of integer layers take two results as far apart as each is from float32.
var encoderTolerances = map[forward.Quantization]float64{0: 1e-4, forward.Int16: 1e-2, forward.Int8: 0.25}

func (k *checkCommand) textRules(ch *checker[float32], info text.Info) rules {
	of := func(t *trial[float32]) float64 { return encoderTolerances[narrowestArithmetic(t.network)] }
	allowed := tolerances{of(ch.paths[0]), of(cmp.Or(ch.unquantized, ch.paths[0])), notJudged, notJudged}
	return rules{tolerances: k.orGiven(allowed), sameBits: true, onlyLabels: info.Task == text.Tags}
}

// openExpectedOfTexts reads what "ffwd run" would write.
func openExpectedOfTexts(in *input, flags tableFlags, info text.Info) (*expectation[float32], error) {
	if signature := textSignature(info); info.Task != text.Tags {
		return openExpected[float32](in, flags, signature, graph.Classifier{Classes: signature.Classes})
	}
	found, err := in.recognize()
	if err != nil {
		return nil, err
	}
	if found.json == nil {
		return nil, in.named(errors.New("expected entities must be JSON Lines"))
	}
	return newExpectation[float32](found, table.Options{Keep: []string{entitiesKey}}, func(list string) (string, error) {
		var entities []text.Entity
		err := json.Unmarshal([]byte(list), &entities)
		return entitiesAsLabel(entities), err
	})
}
