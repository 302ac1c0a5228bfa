package visible

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// A Table lines up rows for a terminal. No cell can break out of its column or
// its line.
type Table struct{ out *tabwriter.Writer }

// NewTable returns a table that writes to w when it is flushed.
func NewTable(w io.Writer) Table { return Table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

// Row adds a row. One of fewer than two cells ends the columns above it.
func (t Table) Row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = Line(fmt.Sprint(cell))
	}
	fmt.Fprintln(t.out, strings.Join(texts, "\t"))
}

// Field adds a row of a label and its value, unless that is empty.
func (t Table) Field(label, value string) {
	if value != "" {
		t.Row(label, value)
	}
}

// Flush writes the rows so far.
func (t Table) Flush() error { return t.out.Flush() }
