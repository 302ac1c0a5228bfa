package proxy

import (
	"net/http"

	"belay/inspect"
	"belay/inspect/review"
	"belay/inspect/wire"
	"belay/inspect/wire/sigv4"
	"belay/proxy/coding"
)

// lend offers the request's model and credential for the review of its calls. The loan
// outlives the exchange, so it keeps none of it.
func (x *exchange) lend(turn *inspect.Turn, request *wire.Request) {
	if !x.inspector.Reviews.Borrows() {
		return
	}
	s, private, address, target := x.Server, x.private, *x.r.URL, x.target
	signed := sigv4.Of(x.r) != nil && !s.Secrets().Signs(x.r, target.String())
	turn.Borrow(&review.Loan{
		Dialect: x.dialect.Name(), URL: &address, Header: x.r.Header.Clone(), Routing: request.Routing,
		Unsigned: signed && s.Signer == nil,
		Send: func(r *http.Request, body []byte) (*http.Response, error) {
			if signed {
				if err := s.Signer.Sign(r.Context(), r, body); err != nil {
					return nil, &review.Failure{Cause: "no-aws-credentials", Detail: err.Error()}
				}
			}
			return s.deliver(r, body, target, private, coding.Limit{Size: s.limits.Body})
		},
	})
}

// Reviews says who reviews calls.
func (s *Server) Reviews() *review.Service { return s.inspector.Reviews }
