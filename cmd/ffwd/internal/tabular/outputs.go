package tabular

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/train"
)

// targetFor reads a target in the form that a model's outputs have.
func targetFor[T dot.Float](model *forward.Network[T], text *table.Text, columns []int, task string) (target[T], error) {
	signature, width := model.Signature(), 0
	for _, field := range scoredFields(model) {
		if width += field.Width; field.Axis != "" {
			return target[T]{}, fmt.Errorf("the output %q has a value for each step, which a column of targets cannot hold: train it from Go", field.Name)
		}
	}
	var err error
	if signature.Classes == nil || signature.Multilabel {
		if columns, err = inOrderOfOutputs(outputNames(model), text, columns); err != nil {
			return target[T]{}, err
		}
	}
	switch isClassifier := signature.Classes != nil; {
	case isClassifier && task == regress:
		return target[T]{}, cli.Usagef("the model is a classifier, and cannot regress")
	case isClassifier && !signature.Multilabel && len(columns) == 1:
		return classTarget[T](text, columns[0], signature.Classes)
	case !isClassifier && width > 1 && len(columns) == 1 && task != regress: // the target numbers the outputs
		classes := make([]string, width)
		for i := range classes {
			classes[i] = strconv.Itoa(i)
		}
		return classTarget[T](text, columns[0], classes)
	case len(columns) != width || isClassifier && !signature.Multilabel:
		return target[T]{}, cli.Usagef("the model has %d outputs, which do not suit the %d columns of --target", width, len(columns))
	case isClassifier:
		task = classify
	case task == "":
		task, err = detectTask(text, columns[0])
	}
	if err != nil {
		return target[T]{}, err
	}
	if task == classify {
		return numberTarget[T](text, columns, train.BinaryCrossEntropy)
	}
	return numberTarget[T](text, columns, train.SquaredError)
}

// outputNames names each value that is compared with the target.
func outputNames[T dot.Float](model *forward.Network[T]) []string {
	if classes := model.Signature().Classes; classes != nil {
		return classes
	}
	return table.ColumnNames("", scoredFields(model))
}

// inOrderOfOutputs matches targets to outputs by name, unless none has the name of an output.
func inOrderOfOutputs(outputs []string, text *table.Text, columns []int) (ordered []int, err error) {
	var lacking []string
	for _, name := range outputs {
		if column, err := text.Column(name); err == nil && slices.Contains(columns, column) && !slices.Contains(ordered, column) {
			ordered = append(ordered, column)
		} else {
			lacking = append(lacking, name)
		}
	}
	switch {
	case ordered == nil || len(columns) > len(outputs):
		return columns, nil
	case lacking != nil:
		return nil, cli.Usagef("--target names some of the model's outputs, but not %.40q: each output needs the column of its name", lacking[0])
	}
	return ordered, nil
}

// scoredFields returns the outputs that a trainer compares with the target.
func scoredFields[T dot.Float](model *forward.Network[T]) []forward.Field {
	if scores, ok := model.ScoreField(); ok {
		return []forward.Field{scores}
	}
	return slices.DeleteFunc(model.Signature().Outputs, func(f forward.Field) bool { return f.Type != forward.Float })
}
