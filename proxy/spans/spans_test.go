package spans

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/encoding/protowire"

	"belay/inspect/decision"
)

const trace, parent = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"

// export returns what a collector gets for a held call under a parent with the given flags.
func export(t *testing.T, flags string, environ map[string]string) (request *http.Request, body []byte) {
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		request = r
		body, _ = io.ReadAll(r.Body)
	}))
	environ["OTEL_EXPORTER_OTLP_ENDPOINT"] = collector.URL + "/"
	e, err := New(func(name string) string { return environ[name] }, func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	if e != nil {
		decision.NewLog(io.Discard, e.Observe).Write(&decision.Record{
			Task: "CL-7", Trace: trace, Parent: parent + "-" + flags, Layer: decision.ModelResponse, AddedMS: 2, Cause: "private", By: "private",
			Decision: decision.Decision{Outcome: decision.Hold, Rule: "unbound-recipient", Unbound: []string{"private@x.example"}, Hint: "private"},
			Facts:    &decision.Facts{Tool: "send_email", Recipients: []decision.Recipient{{Value: "private@x.example"}}},
		})
		e.Flush()
	}
	collector.Close()
	if bytes.Contains(body, []byte("private")) {
		t.Errorf("the span holds more than labels: %q", body)
	}
	return request, body
}

func TestASpanJoinsTheAgentsTrace(t *testing.T) {
	r, body := export(t, "01", map[string]string{"OTEL_EXPORTER_OTLP_PROTOCOL": "http/json", "OTEL_EXPORTER_OTLP_HEADERS": "x-key=a%20b, other=c", "OTEL_SERVICE_NAME": "guard"})
	span := gjson.GetBytes(body, "resourceSpans.0.scopeSpans.0.spans.0")
	got := strings.Join([]string{
		r.URL.Path, r.Header.Get("X-Key"), gjson.GetBytes(body, "resourceSpans.0.resource.attributes.0.value.stringValue").Str,
		span.Get("traceId").Str, span.Get("parentSpanId").Str, span.Get("name").Str, span.Get(`attributes.#(key=="gen_ai.conversation.id").value.stringValue`).Str,
	}, "|")
	if got != "/v1/traces|a b|guard|"+trace+"|"+parent+"|decide send_email|CL-7" || span.Get("endTimeUnixNano").Int()-span.Get("startTimeUnixNano").Int() != 2e6 {
		t.Errorf("got %s from %s", got, body)
	}
}

func TestTheDefaultFormIsProtobuf(t *testing.T) {
	r, value := export(t, "01", map[string]string{})
	for _, want := range []protowire.Number{1, 2, 2, 5} { // resource spans, scope spans, span, name
		for rest := value; ; {
			number, _, tag := protowire.ConsumeTag(rest)
			_, _, size := protowire.ConsumeField(rest)
			if size < 0 {
				t.Fatalf("there is no field %d in %q", want, value)
			}
			if number == want {
				value, _ = protowire.ConsumeBytes(rest[tag:])
				break
			}
			rest = rest[size:]
		}
	}
	if string(value) != "decide send_email" || r.Header.Get("Content-Type") != "application/x-protobuf" {
		t.Errorf("got %q as %s", value, r.Header.Get("Content-Type"))
	}
}

func TestWhatIsSampled(t *testing.T) {
	for _, c := range []struct {
		flags, name, value string
		sent               bool
	}{
		{"00", "", "", false}, {"00", "OTEL_TRACES_SAMPLER", "always_on", true}, {"01", "OTEL_TRACES_SAMPLER", "always_off", false},
		{"01", "OTEL_TRACES_SAMPLER", "parentbased_always_off", true}, {"01", "OTEL_SDK_DISABLED", "TRUE", false}, {"01", "OTEL_TRACES_EXPORTER", "none", false},
	} {
		if r, _ := export(t, c.flags, map[string]string{c.name: c.value}); (r != nil) != c.sent {
			t.Errorf("%+v", c)
		}
	}
}
