package table

import (
	"fmt"
	"sync"
)

// emptyRows notes lines such as ",,,". They are nearly always a spreadsheet's empty rows, so an
// error would stop too many good tables, but pandas writes a row of NaN the same way.
type emptyRows struct {
	sync.Mutex
	lastLine int // the same in whatever order chunks are parsed
}

func (e *emptyRows) note(line int) {
	e.Lock()
	defer e.Unlock()
	e.lastLine = max(e.lastLine, line)
}

// Warnings returns what was doubtful in the chunks that have been parsed.
func (r *Reader) Warnings() (warnings []string) {
	warnings = r.matcher.Warnings(r.Place)
	r.skipped.Lock()
	defer r.skipped.Unlock()
	if line := r.skipped.lastLine; line > 0 {
		warnings = append(warnings, fmt.Sprintf(`rows of empty cells were skipped, the last on line %d; to keep rows of missing values, write them as nan (in pandas, na_rep="nan")`, line))
	}
	return warnings
}
