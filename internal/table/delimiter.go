package table

import "bytes"

// delimiters are in order of preference: a tab or semicolon is rarely in a
// table by accident, while commas and spaces also occur within cells.
const delimiters = "\t;|, "

// split returns the records in head, and the delimiter that exposes the most
// of what is sought: the named columns, or else numbers.
func split(head []byte, opts Options) (records []record, delimiter rune) {
	candidates := delimiters
	if opts.Delimiter != 0 {
		candidates = string(opts.Delimiter)
	}
	sought := numeral.MatchString
	if len(opts.Columns) > 0 {
		sought = oneOf(opts.Columns)
	}
	best := -1
	for _, candidate := range candidates {
		found := newRecordReader(bytes.NewReader(head), candidate).readLeniently()
		// A delimiter must split something, but a single column counts as
		// comma-separated.
		score := -1
		for _, rec := range found {
			if len(rec.cells) > 1 || candidate == ',' || candidate == opts.Delimiter {
				score = max(score, 0) + rec.count(sought)
			}
		}
		if score > best || delimiter == 0 {
			records, delimiter, best = found, candidate, score
		}
	}
	return records, delimiter
}
