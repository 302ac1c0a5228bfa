package judge

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A coldServer takes two minutes to load its model, and gives that up if its caller does.
type coldServer struct{ loaded atomic.Bool }

func (s *coldServer) send(r *http.Request, _ []byte) (*http.Response, error) {
	if !s.loaded.Load() {
		select {
		case <-time.After(2 * time.Minute):
			s.loaded.Store(true)
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"answers":{"injection":{"noul":0.9}}}`))}, nil
}

func TestAModelThatLoadsForLongerThanTheTimeoutIsWarmedUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := Defaults()
		c.URL = "http://judge.test/v1/systemone"
		j, err := New(c, &plainStore{values: map[string][]byte{}})
		if err != nil {
			t.Fatal(err)
		}
		defer j.Close()
		j.first.model.(systemOne).Send = new(coldServer).send
		if causes := outcome(queued(j, "a", "first")); causes == nil {
			t.Fatal("the cold model answered")
		}
		time.Sleep(3 * time.Minute)
		if causes := outcome(queued(j, "a", "second")); causes != nil {
			t.Errorf("once the model could have loaded, got %v", causes)
		}
	})
}
