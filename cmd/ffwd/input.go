package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/npy"
	"github.com/fastforward/fastforward/internal/table"
)

// tableFlags settle what a text table leaves open.
type tableFlags struct {
	Columns   []string  `group:"Tables" placeholder:"NAME" help:"Take the inputs from these columns of the header, in this order."`
	Header    *bool     `group:"Tables" negatable:"" help:"Whether the first row names the columns (default: detect)."`
	Delimiter delimiter `group:"Tables" placeholder:"CHAR" help:"One of , ; | tab space (default: detect)."`
	Decimal   *string   `group:"Tables" placeholder:"MARK" enum:"point,comma" help:"The decimal mark, point or comma (default: detect)."`
}

type delimiter rune

func (d *delimiter) UnmarshalText(text []byte) error {
	var ok bool
	*d, ok = map[string]delimiter{",": ',', ";": ';', "|": '|', "tab": '\t', `\t`: '\t', "\t": '\t', "space": ' ', " ": ' '}[string(text)]
	if !ok {
		return fmt.Errorf("%q is not one of , ; | tab space", text)
	}
	return nil
}

// options describes a table with one value per name in each row.
func (f tableFlags) options(names []string) table.Options {
	opts := table.Options{Width: len(names), Names: names, Columns: f.Columns, Delimiter: rune(f.Delimiter)}
	if f.Header != nil {
		opts.Header = map[bool]table.Header{true: table.WithHeader, false: table.WithoutHeader}[*f.Header]
	}
	if f.Decimal != nil {
		opts.Decimal = map[string]byte{"point": '.', "comma": ','}[*f.Decimal]
	}
	return opts
}

// A rowReader fills values, which holds whole rows, as far as it can and
// returns the count. After the last row it returns 0 and io.EOF.
type rowReader[T dot.Float] interface {
	Read(values []T) (int, error)
}

// An input is a file of rows, or standard input.
type input struct {
	io.Reader
	name   string
	stderr io.Writer   // for warnings
	stat   os.FileInfo // nil unless it is a regular file
	file   *os.File    // nil for standard input, which stays open
}

func openInput(path string, c *console) (*input, error) {
	in := &input{Reader: c.stdin, name: "standard input"}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		in = &input{Reader: file, name: path, file: file}
	} else if isTerminal(c.stdin) {
		_, _ = fmt.Fprintln(c.stderr, "Reading rows from the keyboard until Ctrl-D (Ctrl-Z on Windows).")
	}
	in.stat, in.stderr = regularFile(in.Reader), c.stderr
	return in, nil
}

func (in *input) close() {
	if in.file != nil {
		_ = in.file.Close()
	}
}

func (in *input) warn(message string) {
	if isTerminal(in.stderr) {
		_, _ = fmt.Fprint(in.stderr, "\r") // over the progress bar
	}
	_, _ = fmt.Fprintln(in.stderr, "ffwd: warning:", printable(in.name+": "+message))
}

// regularFile describes stream if it is a regular file, and else returns nil.
func regularFile(stream any) os.FileInfo {
	if file, ok := stream.(*os.File); ok {
		if stat, err := file.Stat(); err == nil && stat.Mode().IsRegular() {
			return stat
		}
	}
	return nil
}

// readRows reads in as an array or a table, whichever its first bytes show.
// Its errors and those of the result name the input.
func readRows[T dot.Float](in *input, opts table.Options) (rowReader[T], error) {
	if n := len(opts.Columns); n > 0 && n != opts.Width {
		return nil, usageError{fmt.Errorf("--columns has %d names, but the model needs %d", n, opts.Width)}
	}
	source := bufio.NewReaderSize(in, 64<<10)
	var rows rowReader[T]
	head, err := source.Peek(len(npy.Magic))
	if string(head) == npy.Magic {
		rows, err = readArray[T](source, opts)
	} else if err == nil || errors.Is(err, io.EOF) {
		opts.Warn = in.warn
		rows, err = table.NewReader[T](source, opts)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.name, err)
	}
	return namedReader[T]{rows, in.name}, nil
}

func readArray[T dot.Float](source io.Reader, opts table.Options) (rowReader[T], error) {
	if len(opts.Columns) > 0 {
		return nil, usageError{errors.New("--columns needs a table with a header, not a .npy array")}
	}
	array, err := npy.NewReader[T](source)
	if err != nil {
		return nil, err
	}
	if !holdsRows(array.Shape(), opts.Width) {
		shape := strings.ReplaceAll(fmt.Sprint(array.Shape()), " ", ", ")
		return nil, fmt.Errorf("the array has the shape %s, but the model needs rows of %d values", shape, opts.Width)
	}
	return array, nil
}

// holdsRows reports whether some last axes of shape make up exactly one row.
func holdsRows(shape []int, width int) bool {
	if len(shape) <= 1 && width == 1 {
		return true
	}
	size := int64(1)
	for _, length := range slices.Backward(shape) {
		if size *= int64(length); size >= int64(width) {
			break
		}
	}
	return size == int64(width)
}

type namedReader[T dot.Float] struct {
	rows rowReader[T]
	name string
}

func (r namedReader[T]) Read(values []T) (int, error) {
	n, err := r.rows.Read(values)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s: %w", r.name, err)
	}
	return n, err
}

// forEachBatch passes rows to use in batches that give every thread some
// work, yet stay small however long the input and however wide the model.
func forEachBatch[T dot.Float](rows rowReader[T], inputs, outputs int, use func(out, in []T) error) error {
	const maxRows, maxValues = 1024, 1 << 20
	size := max(1, min(maxRows, maxValues/(inputs+outputs)))
	in, out := make([]T, size*inputs), make([]T, size*outputs)
	for {
		n, err := rows.Read(in)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := use(out[:n/inputs*outputs], in[:n]); err != nil {
			return err
		}
	}
}
