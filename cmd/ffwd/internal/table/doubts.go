package table

import (
	"fmt"
	"sync"
)

// Doubts are readings that are nearly always right, so that an error would
// stop too many good tables. They are the same in whatever order chunks are parsed.
type doubts struct {
	sync.Mutex
	skipped  int // the last line that might have been a row of missing values
	misspelt struct {
		line, column  int // of the first
		text, similar string
	}
}

// noteSkipped is for ",,,": a spreadsheet's empty row, but also pandas' row of NaN.
func (d *doubts) noteSkipped(line int) {
	d.Lock()
	defer d.Unlock()
	d.skipped = max(d.skipped, line)
}

func (d *doubts) noteMisspelt(line, column int, text, similar string) {
	d.Lock()
	defer d.Unlock()
	if m := &d.misspelt; m.line == 0 || line < m.line {
		m.line, m.column, m.text, m.similar = line, column, text, similar
	}
}

// Warnings returns what was doubtful in the chunks that have been parsed.
func (r *Reader) Warnings() (warnings []string) {
	d := &r.doubts
	d.Lock()
	defer d.Unlock()
	if m := &d.misspelt; m.line > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: the model does not know %.40q, though it knows %.40q", r.place(m.line, m.column), m.text, m.similar))
	}
	if d.skipped > 0 {
		warnings = append(warnings, fmt.Sprintf(`rows of empty cells were skipped, the last on line %d; to keep rows of missing values, write them as nan (in pandas, na_rep="nan")`, d.skipped))
	}
	return warnings
}
