package httpapi

import (
	"strings"
	"testing"
)

func FuzzOutline(f *testing.F) {
	f.Add("multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=f; filename=a\r\n\r\n", "\r\n--b--\r\n")
	f.Add("application/x-www-form-urlencoded", "\xff\x01", "&to=a@b.example")
	f.Fuzz(func(t *testing.T, contentType, before, after string) {
		const bulk = 4 * outlineOpening
		outline, err := Outline(contentType, strings.NewReader(before+strings.Repeat("\x01", bulk)+after))
		if len(outline) > maxOutline || err != nil && outline != nil {
			t.Errorf("got %d bytes and %v", len(outline), err)
		}
		if err == nil && !strings.Contains(strings.ToLower(contentType), "multipart") && len(outline) > outlineOpening+len(before+after) {
			t.Errorf("the bulk is in an outline of %d bytes", len(outline))
		}
	})
}
