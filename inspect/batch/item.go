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

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belay/inspect/screen"
	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// An Item is a text with the caller's name for it.
type Item struct {
	// ID is any JSON value, and comes back as it was given.
	ID json.RawMessage
	screen.Text
}

const readSize = 64 << 10

// Lines reads JSON Lines as they arrive. A bad line yields an error, and
// reading goes on. An item without an id gets its line number.
func Lines(r io.Reader, lim wire.Limits) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(r, readSize), unicode.BOMOverride(transform.Nop)))
		lines.Buffer(make([]byte, readSize), int(lim.Body))
		n := 1
		for ; lines.Scan(); n++ {
			line := bytes.TrimSpace(lines.Bytes())
			if len(line) == 0 {
				continue
			}
			var item Item
			object, err := wire.Parse(line, lim.Depth)
			if err == nil {
				item, err = readItem(object, n)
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
	list, err := wire.Parse(body, lim.Depth)
	if err != nil {
		for item, err := range Lines(bytes.NewReader(body), lim) {
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	}
	for _, key := range []string{"items", "fields"} {
		if inner := list.Get(key); inner.IsArray() && list.Get("text") == nil {
			list = inner
		}
	}
	if !list.IsArray() {
		item, err := readItem(list, 1)
		if err != nil {
			return nil, fmt.Errorf("item 1: %w", err)
		}
		return []Item{item}, nil
	}
	for _, value := range list.Scan() {
		item, err := readItem(value, len(items)+1)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", len(items)+1, err)
		}
		items = append(items, item)
	}
	return items, nil
}

func readItem(object *jsondoc.Node, n int) (item Item, _ error) {
	texts, isString := 0, false
	for key, value := range object.Scan() {
		switch strings.ToLower(key) {
		case "id":
			item.ID = json.RawMessage(value.Raw())
		case "kind":
			item.Kind = ownText(value)
		case "text":
			item.Body, texts, isString = ownText(value), texts+1, value.IsString() || value.Raw() == "null"
		}
	}
	switch {
	case texts == 0:
		return Item{}, errors.New(`expected an object with a "text", such as {"id":"cv-1","text":"..."}`)
	case texts > 1:
		return Item{}, errors.New(`"text" is given twice, so a verdict could be taken for the wrong one`)
	case !isString:
		return Item{}, errors.New(`"text" must be a string`)
	case item.ID == nil:
		item.ID = strconv.AppendInt(nil, int64(n), 10)
	}
	return item, nil
}

// ownText returns a string's text in memory of its own, since a line's is reused.
func ownText(value *jsondoc.Node) string {
	text := value.Text()
	if len(text) == len(value.Raw())-len(`""`) { // it had no escapes to make it a copy
		return strings.Clone(text)
	}
	return text
}
