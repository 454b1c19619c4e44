package bench

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"math"
	"unicode/utf8"
)

// A Chart shows ratios as bars on a logarithmic axis. Bars start at 1×, so a
// loss points left and is as long as the same gain.
type Chart struct {
	Title, Subtitle string
	Series          []string
	Groups          []Group
}

// A Group is the bars beside one label.
type Group struct {
	Name    string
	Ratios  []float64 // by series; 0 leaves a bar out
	Section string    // a heading, shown above the first of the groups that share it
	Notes   []string  // lines in the right margin
}

// Lengths in pixels.
const (
	margin        = 20
	plotTop       = 92
	plotWidth     = 560
	barHeight     = 15
	groupGap      = 10
	headingHeight = 28
	valueWidth    = 50 // room for the figure after the longest bar
	runeWidth     = 8  // generous for the 13-pixel font, whose metrics are the viewer's
)

// seriesColours stay distinct to colour-blind readers (Okabe and Ito's palette).
var seriesColours = [...]string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"}

// WriteSVG writes the chart as an SVG image.
func (c Chart) WriteSVG(w io.Writer) error {
	ax := c.axis()
	groupHeight := len(c.Series)*barHeight + groupGap
	tops, bottom, noteWidth := make([]int, len(c.Groups)), plotTop, 0
	for i, g := range c.Groups {
		if c.opensSection(i) {
			bottom += headingHeight
		}
		tops[i], bottom = bottom+groupGap/2, bottom+groupHeight
		for _, note := range g.Notes {
			noteWidth = max(noteWidth, textWidth(note))
		}
	}
	width := max(ax.left+plotWidth+valueWidth+noteWidth, margin+textWidth(c.Subtitle)) + margin
	height := bottom + 2*margin

	var s canvas
	fmt.Fprintf(&s.Buffer, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328" role="img">`+"\n", width, height)
	fmt.Fprintf(&s.Buffer, "<title>%s</title>\n", escape(c.Title))
	s.rect(0, 0, width, height, "#fff") // or the text vanishes on a dark page
	s.text(margin, 30, `font-size="17" font-weight="bold"`, c.Title)
	s.text(margin, 50, `fill="#59636e"`, c.Subtitle)

	x := ax.left
	for i, name := range c.Series {
		s.rect(x, plotTop-25, 12, 12, colour(i))
		s.text(x+17, plotTop-14, "", name)
		x += textWidth(name) + 30
	}
	for power := ax.low; power <= ax.high; power++ {
		ratio := math.Ldexp(1, power)
		label := fmt.Sprintf("%g×", ratio)
		if power < 0 {
			label = fmt.Sprintf("1/%g×", 1/ratio)
		}
		s.rect(ax.x(ratio), plotTop, 1, bottom-plotTop, "#e4e8ec")
		s.text(ax.x(ratio), bottom+16, `text-anchor="middle" fill="#59636e"`, label)
	}
	s.rect(ax.x(1), plotTop, 1, bottom-plotTop, "#1f2328")
	for i, g := range c.Groups {
		if c.opensSection(i) {
			s.rect(0, tops[i]-groupGap/2-headingHeight, width, headingHeight, "#fff")
			s.text(margin, tops[i]-groupGap, `font-weight="bold"`, g.Section)
		}
		s.group(g, ax, tops[i])
	}
	s.WriteString("</svg>\n")
	_, err := s.WriteTo(w)
	return err
}

func (c Chart) opensSection(group int) bool {
	section := c.Groups[group].Section
	return section != "" && (group == 0 || section != c.Groups[group-1].Section)
}

// An axis places ratios from 2^low to 2^high, starting at pixel left.
type axis struct{ left, low, high int }

func (c Chart) axis() axis {
	ax := axis{high: 1}
	for _, g := range c.Groups {
		ax.left = max(ax.left, margin+textWidth(g.Name)+groupGap)
		for _, ratio := range g.Ratios {
			if drawable(ratio) {
				ax.low = min(ax.low, int(math.Floor(math.Log2(ratio))))
				ax.high = max(ax.high, int(math.Ceil(math.Log2(ratio))))
			}
		}
	}
	return ax
}

func (ax axis) x(ratio float64) int {
	return ax.left + int(math.Round(plotWidth*(math.Log2(ratio)-float64(ax.low))/float64(ax.high-ax.low)))
}

func drawable(ratio float64) bool { return ratio > 0 && !math.IsInf(ratio, 1) }

type canvas struct{ bytes.Buffer }

func (s *canvas) group(g Group, ax axis, top int) {
	s.text(ax.left-groupGap, top+len(g.Ratios)*barHeight/2+4, `text-anchor="end"`, g.Name)
	for i, note := range g.Notes {
		s.text(ax.left+plotWidth+valueWidth, top+(len(g.Ratios)-len(g.Notes))*barHeight/2+(i+1)*barHeight-4, `font-size="12" fill="#59636e"`, note)
	}
	for i, ratio := range g.Ratios {
		if drawable(ratio) {
			y, from, to := top+i*barHeight, ax.x(min(ratio, 1)), ax.x(max(ratio, 1))
			s.rect(from, y, to-from, barHeight-2, colour(i))
			s.text(to+5, y+barHeight-4, `font-size="12"`, FormatRatio(ratio))
		}
	}
}

func (s *canvas) rect(x, y, width, height int, fill string) {
	fmt.Fprintf(&s.Buffer, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", x, y, width, height, fill)
}

func (s *canvas) text(x, y int, attributes, text string) {
	fmt.Fprintf(&s.Buffer, `<text x="%d" y="%d" %s>%s</text>`+"\n", x, y, attributes, escape(text))
}

// escape also replaces control characters, which XML cannot hold in any form.
func escape(text string) string { return html.EscapeString(printable(text)) }

func textWidth(text string) int { return runeWidth * utf8.RuneCountInString(text) }

func colour(series int) string { return seriesColours[series%len(seriesColours)] }
