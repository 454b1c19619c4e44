package tabular

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/fastforward/fastforward/train"
)

// DrawLosses draws the losses of each epoch as SVG.
func (j *Job[T]) DrawLosses(w io.Writer, h train.History) error {
	const width, height, left, right, top, bottom = 720, 420, 72, 696, 48, 368
	type curve struct {
		name, colour string
		loss         func(train.Epoch) float64
	}
	curves := []curve{{"training", "#0072b2", func(e train.Epoch) float64 { return e.Loss }}}
	if h.HeldOut != nil {
		curves = append(curves, curve{"validation", "#d55e00", func(e train.Epoch) float64 { return e.ValidationLoss }})
	}
	highest := 1e-30
	for _, c := range curves {
		for _, e := range h.Epochs {
			highest = max(highest, c.loss(e))
		}
	}
	lossStep, epochStep := tickStep(highest), max(1, int(tickStep(float64(len(h.Epochs)))))
	lossTicks := int(math.Ceil(highest / lossStep))
	x := func(epoch int) float64 { return left + (right-left)*float64(epoch)/float64(len(h.Epochs)) }
	y := func(loss float64) float64 { return bottom - (bottom-top)*loss/(lossStep*float64(lossTicks)) }

	var svg strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13" fill="#222">`, width, height)
	add(`<title>The loss after each epoch</title><rect width="100%%" height="100%%" fill="white"/>`)
	for i := range lossTicks + 1 {
		loss := float64(i) * lossStep
		add(`<path d="M%d %.1fH%d" stroke="#ddd"/><text x="%d" y="%.1f" text-anchor="end">%.3g</text>`, left, y(loss), right, left-8, y(loss)+4, loss)
	}
	for epoch := 0; epoch <= len(h.Epochs); epoch += epochStep {
		add(`<path d="M%.1f %dv5" stroke="#888"/><text x="%.1[1]f" y="%[3]d" text-anchor="middle">%d</text>`, x(epoch), bottom, bottom+20, epoch)
	}
	add(`<text x="%d" y="%d" text-anchor="middle">epoch</text>`, (left+right)/2, height-12)
	add(`<text x="%d" y="28" font-weight="bold">Loss: %s</text>`, left, j.lossName())
	add(`<path d="M%.1f %dV%d" stroke="#555" stroke-dasharray="4"/>`, x(h.Best), top, bottom)
	add(`<path d="M%d 24h24" stroke="#555" stroke-dasharray="4"/><text x="%d" y="28">kept</text>`, right-60, right-30)
	for i, c := range curves {
		var points []string
		for epoch, e := range h.Epochs {
			points = append(points, fmt.Sprintf("%.1f,%.1f", x(epoch+1), y(c.loss(e))))
		}
		// With its first point twice, a curve of one epoch is a dot.
		add(`<polyline points="%s %s" fill="none" stroke="%s" stroke-width="2.5" stroke-linecap="round" stroke-linejoin="round"/>`, points[0], strings.Join(points, " "), c.colour)
		at := right - 60 - 110*(len(curves)-i)
		add(`<path d="M%d 24h24" stroke="%s" stroke-width="2.5"/><text x="%d" y="28">%s</text>`, at, c.colour, at+30, c.name)
	}
	add(`</svg>`)
	_, err := io.WriteString(w, svg.String())
	return err
}

// tickStep returns 1, 2 or 5 times a power of ten that cuts a range into at most 8 parts.
func tickStep(extent float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(extent/8)))
	for _, factor := range []float64{1, 2, 5} {
		if 8*factor*unit >= extent {
			return factor * unit
		}
	}
	return 10 * unit
}
