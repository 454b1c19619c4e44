package table

import "slices"

// delimiters are in order of preference: a tab or semicolon is rarely in a
// table by accident, while commas and spaces also occur within cells.
const delimiters = "\t;|, "

// split returns the first records, and the delimiter that splits them best.
func (s *Source) split(opts Options) (records []record, delimiter byte) {
	if opts.Delimiter != 0 {
		return s.headRecords(opts.Delimiter, opts.allowsGaps()), opts.Delimiter
	}
	var best []int
	for _, candidate := range []byte(delimiters) {
		found := s.headRecords(candidate, opts.allowsGaps())
		// A delimiter must split something, but a single column counts as comma-separated.
		split := slices.DeleteFunc(slices.Clone(found), func(r record) bool { return len(r.cells) == 1 && candidate != ',' })
		if score := scoreSplit(split, opts); best == nil || slices.Compare(score, best) > 0 {
			records, delimiter, best = found, candidate, score
		}
	}
	return records, delimiter
}

// scoreSplit counts the signs that records were split rightly, the surest first: a header with the
// model's names, names that the flags ask for, rows of the right width, and cells that are numbers.
func scoreSplit(records []record, opts Options) []int {
	if len(records) == 0 {
		return []int{-1}
	}
	var header, required, fitting, numbers int
	isRequired, hasText, width := oneOf(opts.required()), opts.hasText(), opts.width()
	for _, rec := range records {
		if len(opts.Names) > 1 && (rec.hasNames(opts.Names) || rec.hasNames(opts.BareNames)) {
			// A later row may hold numbered names by chance.
			header = max(header, headLines-rec.line)
		}
		switch {
		case len(opts.required()) > 0:
			required += rec.count(isRequired)
		case !hasText:
			numbers += rec.count(isNumeral)
		// Text can hold anything, so only the shape of the table tells.
		case len(rec.cells) == width, width == 0 && len(rec.cells) > 1 && len(rec.cells) == len(records[len(records)-1].cells):
			fitting++
		}
	}
	return []int{header, required, fitting, numbers}
}

// FirstRow returns the first record that holds one of the names, or else the
// first of all, for a caller that must see a table to know what to read from it.
func (s *Source) FirstRow(opts Options, names ...string) (cells []string, named bool) {
	seeking := opts
	seeking.Find = names
	head, _ := s.split(seeking)
	if i := firstBest(head, namesIn(names)); i >= 0 {
		return head[i].names(), true
	}
	head, _ = s.split(opts)
	if i := slices.IndexFunc(head, func(r record) bool { return !r.isComment() }); i >= 0 {
		return head[i].names(), false
	}
	return nil, false
}
