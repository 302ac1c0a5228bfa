package admin

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"belay/inspect/visible"
	"belay/proxy/hold"
)

// The bodies of the API's answers.
type (
	holdList struct {
		Holds []hold.Hold `json:"holds"`
	}
	grantList struct {
		Grants []hold.Grant `json:"grants"`
	}
	failure struct {
		Error string `json:"error"`
	}
)

func newAPI(queue *hold.Queue, lock *lock) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /v1/holds", endpoint(func(r *http.Request, _ Terms) (any, error) {
		found, err := hold.Find(r.Context(), []*hold.Queue{queue}, hold.Query{})
		return holdList{found.Holds}, err
	}))
	mux.Handle("GET /v1/holds/{id}", endpoint(func(r *http.Request, _ Terms) (any, error) {
		return queue.Get(r.Context(), r.PathValue("id"))
	}))
	mux.Handle("POST /v1/holds/{id}/{action}", endpoint(func(r *http.Request, t Terms) (any, error) {
		return answer(r.Context(), queue, r.PathValue("id"), r.PathValue("action"), t)
	}))
	mux.Handle("GET /v1/grants", endpoint(func(r *http.Request, _ Terms) (any, error) {
		grants, err := queue.Grants(r.Context())
		return grantList{grants}, err
	}))
	mux.Handle("DELETE /v1/grants/{id}", endpoint(func(r *http.Request, t Terms) (any, error) {
		return struct{}{}, queue.Revoke(r.Context(), r.PathValue("id"), t.person())
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || !lock.opens(r.Context(), strings.TrimSpace(token)) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, http.StatusUnauthorized, "the token is wrong or missing: send BELAY_ADMIN_TOKEN as a Bearer token")
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// An endpoint takes a request's terms, and returns the answer's body.
type endpoint func(*http.Request, Terms) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var terms Terms
	if err := json.NewDecoder(r.Body).Decode(&terms); err != nil && !errors.Is(err, io.EOF) {
		writeError(w, http.StatusBadRequest, `the body must be empty, or JSON such as {"by":"ana"}: `+err.Error())
		return
	}
	body, err := e(r, terms)
	if err != nil {
		writeError(w, statusOf(err), err.Error())
		return
	}
	writeJSON(w, http.StatusOK, body)
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, failure{message})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = visible.WriteJSON(w, body) // fails only if the client has left
}
