package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestWatchFollowsAConfigMap(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// The kubelet writes a new folder, and swaps the link that all files go through.
	publish := func(text string) {
		folder, err := os.MkdirTemp(dir, "..2027")
		check(err)
		check(os.WriteFile(filepath.Join(folder, "policy.yaml"), []byte(text), 0o600))
		check(os.Symlink(folder, filepath.Join(dir, "..data_tmp")))
		check(os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")))
	}
	publish("allow: {hosts: a.example}")
	path := filepath.Join(dir, "policy.yaml")
	check(os.Symlink("..data/policy.yaml", path))
	p, err := New(Config{File: path, AllowHosts: "kept.example"})
	check(err)

	synctest.Test(t, func(t *testing.T) {
		said := make(chan string, 10)
		go p.Watch(t.Context(), func(next *Policy, err error) {
			if err != nil {
				said <- err.Error()
				return
			}
			said <- fmt.Sprint(next.NamesHost("kept.example:443"), next.NamesHost("a.example:443"), next.NamesHost("b.example:443"))
		})
		time.Sleep(watchEvery / 2)
		for i, step := range []struct {
			change func()
			want   string
		}{
			{func() { publish("allow: {hosts: a.example}") }, ""},
			{func() { publish("allow: {hosts: b.example}") }, "true false true"},
			{func() { publish("\nalow: {}") }, `policy.yaml:2: unknown key "alow"`},
			{func() { publish("") }, "policy.yaml is empty"},
			{func() { check(os.Remove(filepath.Join(dir, "..data"))) }, "no such file"},
			{func() { publish("allow: {hosts: b.example}") }, "true false true"},
			{func() { // an editor that empties the file before it writes
				check(os.Truncate(path, 0))
				time.Sleep(watchEvery)
				check(os.WriteFile(path, []byte("allow: {hosts: a.example}"), 0o600))
			}, "true true false"},
		} {
			step.change()
			time.Sleep(10 * watchEvery)
			if want := min(len(step.want), 1); len(said) != want {
				t.Fatalf("step %d: %d reports", i, len(said))
			} else if want == 1 {
				if got := <-said; !strings.Contains(got, step.want) {
					t.Errorf("step %d: got %q, want %q", i, got, step.want)
				}
			}
		}
	})
}
