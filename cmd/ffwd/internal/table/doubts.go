package table

import (
	"fmt"
	"sync"
)

// Doubts are readings that are nearly always right, so that an error would
// stop too many good tables. They are the same in whatever order chunks are parsed.
type doubts struct {
	sync.Mutex
	skipped int // the last line that might have been a row of missing values
}

// noteSkipped is for ",,,": a spreadsheet's empty row, but also pandas' row of NaN.
func (d *doubts) noteSkipped(line int) {
	d.Lock()
	defer d.Unlock()
	d.skipped = max(d.skipped, line)
}

// Warnings returns what was doubtful in the chunks that have been parsed.
func (r *Reader) Warnings() (warnings []string) {
	warnings = r.matcher.Warnings(r.Place)
	d := &r.doubts
	d.Lock()
	defer d.Unlock()
	if d.skipped > 0 {
		warnings = append(warnings, fmt.Sprintf(`rows of empty cells were skipped, the last on line %d; to keep rows of missing values, write them as nan (in pandas, na_rep="nan")`, d.skipped))
	}
	return warnings
}
