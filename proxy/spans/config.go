package spans

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// New reads the standard OTEL_ variables. It returns nil if they name no
// collector or turn tracing off. Report is told when exports start to fail.
func New(getenv func(string) string, report func(error)) (*Exporter, error) {
	get := func(name string) string { return strings.TrimSpace(getenv("OTEL_" + name)) }
	otlp := func(name string) string { return cmp.Or(get("EXPORTER_OTLP_TRACES_"+name), get("EXPORTER_OTLP_"+name)) }
	if otlp("ENDPOINT") == "" || strings.EqualFold(get("SDK_DISABLED"), "true") || !strings.Contains(strings.ToLower(cmp.Or(get("TRACES_EXPORTER"), "otlp")), "otlp") {
		return nil, nil
	}
	e := &Exporter{
		url:    cmp.Or(get("EXPORTER_OTLP_TRACES_ENDPOINT"), strings.TrimSuffix(otlp("ENDPOINT"), "/")+"/v1/traces"),
		header: http.Header{}, report: report, share: 1,
	}
	if u, err := url.Parse(e.url); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must be a whole http or https URL")
	}
	protocol := strings.ToLower(cmp.Or(otlp("PROTOCOL"), "http/protobuf"))
	if e.json = protocol == "http/json"; !e.json && protocol != "http/protobuf" {
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q, and belay speaks http/protobuf and http/json", protocol)
	}
	timeout, err := strconv.Atoi(cmp.Or(otlp("TIMEOUT"), "10000"))
	if err != nil {
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_TIMEOUT is %q, and must be a number of milliseconds", otlp("TIMEOUT"))
	}
	e.client.Timeout = time.Duration(timeout) * time.Millisecond
	for name, value := range pairs(otlp("HEADERS")) {
		e.header.Set(name, value)
	}
	resource := pairs(get("RESOURCE_ATTRIBUTES"))
	resource["service.name"] = cmp.Or(get("SERVICE_NAME"), resource["service.name"], "belay")
	e.resource = message{{1, "attributes", attributes(resource)}}
	if err := e.setSampler(strings.ToLower(cmp.Or(get("TRACES_SAMPLER"), "parentbased_always_on")), cmp.Or(get("TRACES_SAMPLER_ARG"), "1")); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Exporter) setSampler(sampler, argument string) (err error) {
	switch sampler, e.followsParent = strings.CutPrefix(sampler, "parentbased_"); sampler {
	case "always_on":
	case "always_off":
		e.share = 0
	case "traceidratio":
		if e.share, err = strconv.ParseFloat(argument, 64); err != nil {
			return fmt.Errorf("OTEL_TRACES_SAMPLER_ARG is %q, and must be a number from 0 to 1", argument)
		}
	default:
		return fmt.Errorf("OTEL_TRACES_SAMPLER is %q, and belay has always_on, always_off and traceidratio, each also with parentbased_", sampler)
	}
	return nil
}

// pairs reads "a=1,b=two%20words".
func pairs(list string) map[string]string {
	found := map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		name, value, ok := strings.Cut(pair, "=")
		if value, err := url.PathUnescape(strings.TrimSpace(value)); ok && err == nil {
			found[strings.TrimSpace(name)] = value
		}
	}
	return found
}
