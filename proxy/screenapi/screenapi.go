// Package screenapi serves POST /v1/screen, for applications that put
// untrusted fields straight into a prompt. Start at [Handler].
package screenapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"belay/inspect/batch"
	"belay/inspect/screen"
	"belay/inspect/wire"
)

// Handler takes a batch of {id, kind, text} and streams a line of JSON back for
// each. A batch with a bad item is refused whole, before any is screened.
func Handler(s *screen.Screener, lim wire.Limits) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		items, status, err := read(w, r, lim)
		if err != nil {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error()})
			return
		}
		w.Header().Set("Content-Type", "application/x-ndjson")
		flusher := http.NewResponseController(w)
		_ = flusher.Flush() // the first verdict may be a long time coming
		err = batch.Run(r.Context(), s, slices.Values(items), func(o batch.Outcome) error {
			if err := o.WriteJSON(w); err != nil || o.More {
				return err
			}
			return flusher.Flush()
		})
		if err != nil {
			panic(http.ErrAbortHandler) // a short answer must not look whole
		}
	})
}

func read(w http.ResponseWriter, r *http.Request, lim wire.Limits) (_ []batch.Item, status int, _ error) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return nil, http.StatusMethodNotAllowed, errors.New("use POST, with a batch of {id, kind, text}")
	}
	if r.Header.Get("Content-Encoding") != "" {
		return nil, http.StatusUnsupportedMediaType, errors.New("send the batch uncompressed")
	}
	tooLarge := fmt.Errorf("the batch is over the limit of %d bytes (BELAY_MAX_BODY): send it in parts", lim.Body)
	if r.ContentLength > lim.Body {
		return nil, http.StatusRequestEntityTooLarge, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, lim.Body))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, http.StatusRequestEntityTooLarge, tooLarge
	}
	if err != nil {
		return nil, http.StatusBadRequest, err
	}
	items, err := batch.Parse(body, lim)
	return items, http.StatusBadRequest, err
}
