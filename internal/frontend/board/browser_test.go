package board

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"teddy/internal/testutil/plantest"
	"teddy/internal/testutil/projecttest"
	"teddy/phases/apply"
)

type browser struct {
	*testing.T
	ctx context.Context
}

// newBrowser starts Chromium with DNS resolution disabled, so that it can reach only loopback.
func newBrowser(t *testing.T) browser {
	t.Helper()
	options := append(
		chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(projecttest.RequireTool(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Env("HOME="+t.TempDir()),
	)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, _ = chromedp.NewContext(ctx)
	t.Cleanup(func() { _ = chromedp.Cancel(ctx) })
	b := browser{t, ctx}
	b.runActions(chromedp.EmulateViewport(1360, 900))
	return b
}

func (b browser) runActions(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b browser) open(url string) {
	b.Helper()
	b.runActions(chromedp.Navigate(url))
	b.waitUntil(`document.documentElement.dataset.connection == "on"`)
}

// waitUntil polls a JavaScript condition for up to a minute. In condition, $ is document.querySelector.
func (b browser) waitUntil(condition string) {
	b.Helper()
	script := "(($) => Boolean(" + condition + "))((s) => document.querySelector(s))"
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		satisfied, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](script))
		if satisfied {
			return
		} else if time.Now().After(deadline) {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.Fatalf("timed out waiting for the condition (%v): %s\n%s", err, condition, text)
		}
	}
}

func (b browser) waitForText(selector, text string) {
	b.Helper()
	b.waitUntil(fmt.Sprintf("$(%q)?.textContent.includes(%q)", selector, text))
}

func (b browser) click(selector string) {
	b.Helper()
	b.runActions(chromedp.Click(chromedp.CSS(selector)))
}

func (b browser) emulateDisplay(scheme string, width, height int64) {
	b.Helper()
	b.runActions(chromedp.EmulateViewport(width, height))
	media := emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
		b.Fatal(err)
	}
}

// saveScreenshot writes name.png to the directory TEDDY_SCREENSHOTS, if that variable is set.
func (b browser) saveScreenshot(name string) {
	b.Helper()
	outputDir := os.Getenv("TEDDY_SCREENSHOTS")
	if outputDir == "" {
		return
	}
	image, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(outputDir, name+".png"), image, 0o666)
	}
	if err != nil {
		b.Fatal(err)
	}
}

func TestBrowserFollowsAPlanFromDraftToUnified(t *testing.T) {
	b, p := newBrowser(t), projecttest.New(t)
	board, stop := startBoard(t, p)
	b.open(board.URL())
	b.waitForText("#plan", "No plan yet")
	b.saveScreenshot("empty")
	b.waitUntil("window.neverReloaded = true")

	p.WriteDraft("01-01", "api:1:a.go", "web:1:b.go", "web:2 after=9:c.go")
	b.waitForText(".problems", "task 3 comes after task 9, which does not exist")
	b.saveScreenshot("draft")
	p.WriteDraft("01-01", "api:1:a.go", "web:1:b.go", "web:2:c.go")
	b.waitUntil(`!$(".problems") && document.title.startsWith("(1) ")`)
	b.waitForText("#waiting", "teddy approve 01-01")

	p.StartPlan(t.Context(), "01-01")
	b.waitUntil(`$("#task-1.is-ready") && $("#task-3.is-pending") && !$("#waiting li")`)
	p.FinishTask(t.Context(), "01-01", 1, "package first\n")
	b.click("#task-1.is-verified")
	b.waitForText("#diff .added", "+package first")
	b.waitForText("#log", "$ test -f a.go")

	p.ClaimTask(t.Context(), "01-01", 2)
	b.click("#task-2.is-running")
	b.waitForText("#log", "Nothing has run")
	p.WriteText(".teddy/.runtime/"+apply.TaskLogFile("01-01", 2), "\x1b[32mcompiling\x1b[0m\n")
	b.waitUntil(`$("#log pre")?.textContent == "compiling\n"`)
	b.waitUntil("!history.back()")
	b.waitForText("#task h2", "Task 1")

	p.Perform(apply.BlockRequest{Plan: p.LoadPlanState(t.Context(), "01-01"), ID: 2, Reason: "no API key"})
	b.waitForText("#waiting", "Blocked: no API key")
	b.saveScreenshot("blocked")
	p.Perform(apply.RetryRequest{Plan: p.LoadPlanState(t.Context(), "01-01"), ID: 2})
	p.FinishTask(t.Context(), "01-01", 2, "package second\n")
	p.FinishTask(t.Context(), "01-01", 3, "package third\n")
	b.waitForText("#waiting", "teddy unify 01-01")
	p.UnifyPlan(t.Context(), "01-01")
	b.waitForText(".totals", "1 of 1 plan unified")
	b.waitUntil(`document.querySelectorAll("#criteria .is-PASS").length == 3 && window.neverReloaded`)
	b.saveScreenshot("unified")

	stop()
	b.waitUntil(`$(".connection").innerText == "Offline"`)
}

func TestBrowserLayoutInEachColorSchemeAndViewport(t *testing.T) {
	b, p := newBrowser(t), newShopProject(t)
	board, _ := startBoard(t, p)
	b.open(board.URL() + "&task=2")
	b.waitForText("#waiting", "try an expired code")
	b.waitForText("#spent", "$1.01")
	b.waitUntil(`[...document.querySelectorAll(".card.critical .id")].map((id) => id.textContent).join() == "1,4,6,8"`)
	for scheme, brightness := range map[string]string{"light": "> 200", "dark": "< 50"} {
		viewports := map[string][2]int64{
			"wide": {1360, 900}, "tall": {1360, 1200}, "middle": {900, 1400}, "narrow": {375, 2100},
		}
		for name, size := range viewports {
			b.emulateDisplay(scheme, size[0], size[1])
			b.waitUntil(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] ` + brightness)
			b.waitUntil(`document.documentElement.scrollWidth <= innerWidth`)
			b.waitUntil(edgesTouchCards)
			b.saveScreenshot(scheme + "-" + name)
		}
	}
}

// edgesTouchCards is true if every edge starts and ends on a card's border, so board.css and graphLayout agree.
const edgesTouchCards = `$(".cells path") && [...document.querySelectorAll(".cells path")].every((path) =>
	[[0, "right"], [path.getTotalLength(), "left"]].every(([along, side]) => {
		const end = path.getPointAtLength(along).matrixTransform(path.getScreenCTM());
		return [...document.querySelectorAll(".card")].map((card) => card.getBoundingClientRect())
			.some((box) => Math.abs(box[side] - end.x) < 1.5 && Math.abs(box.top + box.height / 2 - end.y) < 1.5);
	}))`

func TestBrowserShowsMarkupAsText(t *testing.T) {
	const markup = `"'><u class=leaked>&amp;{{.}}</u>`
	b, p := newBrowser(t), projecttest.New(t)
	p.WriteText(".teddy/PROJECT.md", "# "+markup+"\n")
	p.WriteText(
		plantest.Path("01-01"),
		strings.NewReplacer("Some work", markup, "Write some files", "See "+markup, "<name>Write a.go", "<name>"+markup,
			"with care", markup, "a.go is written", markup).Replace(plantest.Plan("01-01", ":1:a.go:`cat a.go`", ":2:b.go")),
	)
	p.StartPlan(t.Context(), "01-01")
	p.FinishTask(t.Context(), "01-01", 1, markup+"\n")
	p.Perform(apply.BlockRequest{Plan: p.LoadPlanState(t.Context(), "01-01"), ID: 2, Reason: markup})
	board, _ := startBoard(t, p)
	b.open(board.URL() + "&task=1")
	selectors := []string{
		".brand", "h1", ".objective", "#task-1", "#evidence", "#diff", "#log", "#criteria", "#waiting", ".plans",
	}
	for _, selector := range selectors {
		b.waitForText(selector, markup)
	}
	b.waitUntil(`!$(".leaked")`)
}

func TestBrowserFindsOnePlanInAThousand(t *testing.T) {
	b, p := newBrowser(t), projecttest.New(t)
	p.WriteUnifiedPlans(1000)
	board, _ := startBoard(t, p)
	b.open(board.URL())
	b.waitForText(".totals", "1000 of 1000 plans unified")
	b.waitUntil(
		`document.querySelectorAll("*").length < 1000 && ` +
			`$("nav [aria-current]").getBoundingClientRect().bottom <= innerHeight`,
	)
	b.saveScreenshot("thousand")
	b.waitUntil(`$("#roadmap").scrollTop = "0"`)
	b.click(".phases > .more a")
	b.waitForText(".plan-meta", "Plan 1039-10")

	b.runActions(chromedp.KeyEvent("/\b1007-03")) // chromedp also types the "/" shortcut, so \b deletes it
	b.waitForText("nav h2", "1 plan found")
	b.runActions(chromedp.KeyEvent("\r"))
	b.waitForText(".plan-meta", "Plan 1007-03")
	b.waitForText("#task-1", "unrecorded")
}
