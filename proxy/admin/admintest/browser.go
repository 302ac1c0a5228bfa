// Package admintest drives headless Chromium, for tests of the page. Start at [NewBrowser].
package admintest

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// A Browser is one tab, which can reach only 127.0.0.1.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// NewBrowser runs Chromium until the test ends. It skips the test unless BELAYTEST_FULL is set.
func NewBrowser(t testing.TB) Browser {
	if os.Getenv("BELAYTEST_FULL") == "" {
		t.Skip("needs chromium: run .ci/steps/chromium, and set BELAYTEST_FULL=1")
	}
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1200, 800)); err != nil {
		t.Fatal(err)
	}
	return Browser{t, ctx}
}

// Run returns the result of one action, or fails the test with the page's text.
func Run[T any](b Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 90*time.Second)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + ' ' + document.body.innerText")) // it only explains the failure
		b.t.Fatalf("%v, on %.2000s", err, text)
	}
	return result
}

// Do takes some steps.
func (b Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	for _, step := range steps {
		Run(b, step)
	}
}

// Await waits until the page has a text, which may not hold a quotation mark.
func (b Browser) Await(text string) {
	b.t.Helper()
	b.Do(chromedp.WaitReady(`//body[contains(normalize-space(.), ` + strconv.Quote(text) + `)]`))
}
