package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/proxy/proxytest"
)

// TestManualLinks checks that relative links and their anchors resolve, and that the README leads to every page.
func TestManualLinks(t *testing.T) {
	const root = "../.."
	glob := func(pattern string) []string { return proxytest.Must(filepath.Glob(filepath.Join(root, pattern)))(t) }
	link, unlisted := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), glob("docs/*.md")
	for _, page := range slices.Concat(unlisted, glob("*.md"), glob("gate/train/*/README.md")) {
		for _, found := range link.FindAllStringSubmatch(prose(t, page), -1) {
			target, anchor := page, found[2]
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
			if page == filepath.Join(root, "README.md") {
				unlisted = slices.DeleteFunc(unlisted, func(name string) bool { return name == target })
			}
		}
	}
	if len(unlisted) > 0 {
		t.Errorf("the README does not link to %q", unlisted)
	}
}

// prose returns a page without its fenced code.
func prose(t *testing.T, page string) string {
	return regexp.MustCompile("(?s)```.*?```").ReplaceAllString(string(proxytest.Must(os.ReadFile(page))(t)), "")
}

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		name := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}
