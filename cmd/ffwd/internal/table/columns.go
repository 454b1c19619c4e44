package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// columnName drops the comment sign that numpy.savetxt puts before a header.
func columnName(cell string) string {
	return strings.TrimPrefix(plainSpelling(cell), "# ")
}

func foldedName(cell string) string { return strings.ToLower(columnName(cell)) }

// positions maps each name, whatever its case, to the places where it occurs.
func positions(names []string) map[string][]int {
	places := make(map[string][]int, len(names))
	for i, name := range names {
		places[foldedName(name)] = append(places[foldedName(name)], i)
	}
	return places
}

func oneOf(names []string) func(cell string) bool {
	places := positions(names)
	return func(cell string) bool { return len(places) > 0 && len(places[foldedName(cell)]) > 0 }
}

// pickColumns returns the position under header of each value of a row.
// Without fields, every column that has a name is a value.
func pickColumns(header record, kept []int, opts Options) ([]int, error) {
	names := header.names()
	if len(opts.Columns) > 0 {
		return locate(opts.Columns, names)
	}
	// If any of the model's own names is missing, only position can be meant.
	asInModel := respell(names, opts.Names)
	if picks, err := locate(opts.Names, asInModel); err == nil && len(picks) > 0 && areDistinct(picks) {
		return picks, nil
	}
	picks := slices.DeleteFunc(consecutive(header.unnamed(), len(names)-header.unnamed()), func(column int) bool {
		return slices.Contains(kept, column)
	})
	if len(opts.Fields) == 0 {
		return picks, nil
	}
	if len(picks) == opts.width() {
		return picks, checkOrder(picks, asInModel, opts.Names)
	}
	found := countColumns(len(picks))
	if len(kept) > 0 {
		found += " besides those kept"
	}
	err := fmt.Errorf("taken as the header, it names %s, but the model needs %d", found, opts.width())
	isThere := oneOf(asInModel)
	if lacking := slices.DeleteFunc(slices.Clone(opts.Names), isThere); 0 < len(lacking) && len(lacking) < len(opts.Names) {
		err = fmt.Errorf("%w, and it lacks %s", err, quoteSome(lacking))
	}
	if len(picks)+len(kept) >= opts.width() {
		err = fmt.Errorf("%w: pick them with --columns from %s", err, quoteSome(names[header.unnamed():]))
	}
	return nil, err
}

// notInName matches what skl2onnx replaces with "_" when it names an input after a column.
var notInName = regexp.MustCompile(`[^\pL\pN_+]`)

// respell gives a column such as "size (cm)" the name that an export has made
// of it, "size__cm_", if the model has that name and no other column does.
func respell(names, modelNames []string) []string {
	names, isModelName, given := slices.Clone(names), oneOf(modelNames), map[string]bool{}
	for _, name := range names {
		given[columnName(name)] = true
	}
	for i, name := range names {
		exported := notInName.ReplaceAllString(columnName(name), "_")
		if strings.IndexAny(exported, "0123456789") == 0 {
			exported = "_" + exported
		}
		if !isModelName(name) && isModelName(exported) && !given[exported] {
			names[i], given[exported] = exported, true
		}
	}
	return names
}

// checkOrder refuses to take columns by position if one has the name of
// another of the model's inputs, as when a third is misspelt.
func checkOrder(picks []int, names, modelNames []string) error {
	isModelName := oneOf(modelNames)
	for i, column := range picks {
		if name := names[column]; isModelName(name) && foldedName(name) != foldedName(modelNames[i]) {
			return fmt.Errorf("%.40q stands where the model has %.40q, and the header has only some of the names %s: mend it, or give the order with --columns",
				name, modelNames[i], quoteSome(modelNames))
		}
	}
	return nil
}

func locate(wanted, names []string) ([]int, error) {
	places := positions(names)
	picks := make([]int, len(wanted))
	for i, name := range wanted {
		found := places[foldedName(name)]
		if exact := slices.DeleteFunc(slices.Clone(found), func(at int) bool { return columnName(names[at]) != columnName(name) }); len(exact) > 0 {
			found = exact
		}
		switch len(found) {
		case 0:
			return nil, fmt.Errorf("no column is named %q: the header has %s", name, quoteSome(names))
		case 1:
			picks[i] = found[0]
		default:
			return nil, fmt.Errorf("columns %d and %d are both named %q", found[0]+1, found[1]+1, name)
		}
	}
	return picks, nil
}

// areDistinct is false if names that differ only in case have found the same column.
func areDistinct(picks []int) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(picks)))) == len(picks)
}

func consecutive(from, count int) []int {
	picks := make([]int, count)
	for i := range picks {
		picks[i] = from + i
	}
	return picks
}

// quoteSome lists enough names to recognise a header by.
func quoteSome(names []string) string {
	const most = 12
	shown := slices.Clone(names[:min(len(names), most)])
	for i, name := range shown {
		shown[i] = fmt.Sprintf("%.40q", name)
	}
	if len(names) > most {
		shown = append(shown, "...")
	}
	return strings.Join(shown, ", ")
}

func countColumns(n int) string {
	if n == 1 {
		return "1 column"
	}
	return fmt.Sprintf("%d columns", n)
}
