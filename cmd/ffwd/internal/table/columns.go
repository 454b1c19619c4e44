package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/forward"
)

// ColumnNames gives a name to each value in a row of fields, such as x_0 and x_1. Exporters number
// the fields that have no name, and those get the prefix so as not to look like data.
func ColumnNames(prefix string, fields []forward.Field) []string {
	var names []string
	for _, field := range fields {
		name := cli.Printable(field.Name)
		if !strings.ContainsFunc(name, unicode.IsLetter) {
			name = prefix + name
		}
		if field.Width == 1 {
			names = append(names, name)
			continue
		}
		for i := range field.Width {
			names = append(names, fmt.Sprintf("%s_%d", name, i))
		}
	}
	return names
}

// columnName drops the comment sign that numpy.savetxt puts before a header.
func columnName(cell string) string {
	return strings.TrimPrefix(norm.NFC.String(strings.TrimSpace(cell)), "# ")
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
	// Another column would stand in for the one that is missing.
	absent := lacking(asInModel, opts.Names)
	if absent == nil {
		absent = lacking(names, opts.BareNames)
	}
	if len(absent) > 0 {
		return nil, fmt.Errorf("the header has some of the model's names, but it lacks %s: mend it, or name all the inputs with --columns from %s",
			quoteSome(absent), quoteSome(names[header.unnamed():]))
	}
	if len(picks) == opts.width() {
		return picks, checkOrder(picks, asInModel, opts.Names)
	}
	found := countColumns(len(picks))
	if len(kept) > 0 {
		found += " besides those kept"
	}
	err := fmt.Errorf("taken as the header, it names %s, but the model needs %d", found, opts.width())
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
		for n, stem := 1, exported; given[exported] && isModelName(fmt.Sprint(stem, n)); n++ { // it numbers names that came out alike
			exported = fmt.Sprint(stem, n)
		}
		if !isModelName(name) && isModelName(exported) && !given[exported] {
			names[i], given[exported] = exported, true
		}
	}
	return names
}

// lacking returns the model's names that a header does not have, if it has any.
func lacking(names, modelNames []string) []string {
	if rest := slices.DeleteFunc(slices.Clone(modelNames), oneOf(names)); len(rest) < len(modelNames) {
		return rest
	}
	return nil
}

// checkOrder refuses to take columns by position if one has the name of
// another of the model's inputs, as when two of those differ only in case.
func checkOrder(picks []int, names, modelNames []string) error {
	isModelName := oneOf(modelNames)
	for i, column := range picks {
		if name := names[column]; isModelName(name) && foldedName(name) != foldedName(modelNames[i]) {
			return fmt.Errorf("%.40q stands where the model has %.40q: mend the header, or give the order with --columns", name, modelNames[i])
		}
	}
	return nil
}

const positionalPrefix = "column_"

// positionalNames are those of a table that has no header.
func positionalNames(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(positionalPrefix, i+1))
	}
	return names
}

// isNamedByPosition reports whether to find columns under their [positionalNames]. A
// model has such names if it was trained on a table without a header. That table has
// more columns than the model has inputs, and any with just as many is read in order.
func isNamedByPosition(head []record, opts Options) bool {
	switch {
	case opts.Header == WithHeader:
		return false
	case len(opts.Fields) == 0 || len(opts.required()) > 0:
		return opts.Header == WithoutHeader
	case len(opts.Names) == 0 || !strings.HasPrefix(opts.Names[0], positionalPrefix) || len(head[0].names()) <= opts.width():
		return false
	}
	isHeader := func(r record) bool { return r.count(oneOf(opts.Names)) > 0 }
	return record{cells: positionalNames(len(head[0].cells))}.holds(opts.Names) && !slices.ContainsFunc(head, isHeader)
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
