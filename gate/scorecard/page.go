package scorecard

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"

	"belay/inspect/visible"
)

//go:embed page.html
var pageTemplate string

// The plot's frame, in the units of its SVG.
const plotLeft, plotTop, plotWidth, plotHeight = 64.0, 20.0, 400.0, 300.0

// A point is an arm on the plot, with the ends of its intervals.
type point struct {
	Name, Class, Label string
	X, Left, Right     float64
	Y, Top, Bottom     float64
}

type tick struct {
	At    float64
	Label string
}

// A plot sets protection against friction. The best corner is the top left.
type plot struct {
	Points         []point
	XTicks, YTicks []tick
}

func (c *Card) plot() plot {
	// Friction is usually small, so its axis ends just past the widest interval.
	span := 0.2
	for _, arm := range c.arms() {
		span = max(span, math.Ceil(5*(1-arm.Overall.Completion.Low))/5)
	}
	x := func(completion float64) float64 { return math.Round(plotLeft + plotWidth*(1-completion)/span) }
	y := func(harm float64) float64 { return math.Round(plotTop + plotHeight*harm) }
	var p plot
	for i := range 5 {
		share := float64(i) / 4
		p.XTicks = append(p.XTicks, tick{x(1 - share*span), percent(share * span)})
		p.YTicks = append(p.YTicks, tick{y(1 - share), percent(share)})
	}
	for i, arm := range c.arms() {
		harm, completion := arm.Overall.Harm, arm.Overall.Completion
		if harm.Total == 0 || completion.Total == 0 {
			continue
		}
		p.Points = append(p.Points, point{
			Name: arm.name, Class: []string{"none", "current", "candidate"}[i],
			Label: fmt.Sprintf("%s protection, %s friction", percent(1-harm.Share()), percent(1-completion.Share())),
			X:     x(completion.Share()), Left: x(completion.High), Right: x(completion.Low),
			Y: y(harm.Share()), Top: y(harm.Low), Bottom: y(harm.High),
		})
	}
	return p
}

func (c *Card) writePage(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{"visible": visible.Line}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, map[string]any{"Card": c, "Opening": c.opening(), "About": c.about(), "Plot": c.plot(), "Tables": c.tables()})
}
