package batch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belay/inspect/screen"
	"belay/inspect/wire"
)

// An Item is a text with the caller's name for it.
type Item struct {
	// ID is any JSON value, and comes back as it was given.
	ID json.RawMessage
	screen.Text
}

// Lines reads JSON Lines as they arrive. A bad line yields an error, and
// reading goes on. An item without an id gets its line number.
func Lines(r io.Reader, lim wire.Limits) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(make([]byte, 64<<10), int(lim.Body))
		n := 1
		for ; lines.Scan(); n++ {
			line := bytes.TrimSpace(lines.Bytes())
			if len(line) == 0 {
				continue
			}
			var item Item
			err := wire.Check(line, lim.Depth)
			if err == nil {
				item, err = readItem(gjson.ParseBytes(line), n)
			}
			if err != nil {
				err = fmt.Errorf("line %d: %w", n, err)
			}
			if !yield(item, err) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(Item{}, fmt.Errorf("line %d is over the limit of %d bytes (BELAY_MAX_BODY); nothing after it was read", n, lim.Body))
		} else if err != nil {
			yield(Item{}, err)
		}
	}
}

// Parse reads a whole batch: an array of items, an object with such an array
// under "items" or "fields", one item, or JSON Lines.
func Parse(body []byte, lim wire.Limits) (items []Item, _ error) {
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if err := wire.Check(body, lim.Depth); err != nil {
		for item, err := range Lines(bytes.NewReader(body), lim) {
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	}
	list := gjson.ParseBytes(body)
	for _, key := range []string{"items", "fields"} {
		if inner := list.Get(key); inner.IsArray() && !list.Get("text").Exists() {
			list = inner
		}
	}
	for i, value := range list.Array() {
		item, err := readItem(value, i+1)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		items = append(items, item)
	}
	return items, nil
}

func readItem(object gjson.Result, n int) (Item, error) {
	item := Item{ID: strconv.AppendInt(nil, int64(n), 10)}
	var texts []gjson.Result
	for key, value := range object.ForEach {
		switch strings.ToLower(key.Str) {
		case "id":
			item.ID = json.RawMessage(value.Raw)
		case "kind":
			item.Kind = value.Str
		case "text":
			texts = append(texts, value)
		}
	}
	switch {
	case len(texts) == 0:
		return Item{}, errors.New(`expected an object with a "text", such as {"id":"cv-1","text":"..."}`)
	case len(texts) > 1:
		return Item{}, errors.New(`"text" is given twice, so a verdict could be taken for the wrong one`)
	case texts[0].Type != gjson.String && texts[0].Type != gjson.Null:
		return Item{}, errors.New(`"text" must be a string`)
	}
	item.Body = texts[0].Str
	return item, nil
}
