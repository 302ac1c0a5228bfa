package judged_test

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"belay/inspect/store/storetest"
	"belay/proxy/proxytest"
)

// BenchmarkStore gives what each kind of exchange costs a fleet's server. Time is
// the whole exchange's, and is to be read beside that of a pod with no server.
func BenchmarkStore(b *testing.B) {
	// A task has ten turns, which go to the pods in rotation.
	converse := func(b *testing.B, pods ...*proxytest.Rig) {
		var request string
		for i := 0; b.Loop(); i++ {
			note := fmt.Sprintf("The floor of room %d was lifted and dried.", i)
			if request = next(request, note); i%10 == 0 {
				request = turn(claim(note))
			}
			post(b, pods[i%len(pods)].Client, modelURL, request)
		}
	}
	b.Run("turn-with-no-server", func(b *testing.B) { converse(b, start(b)) })
	for name, run := range map[string]func(b *testing.B, here, there pod){
		"turn":            func(b *testing.B, here, _ pod) { converse(b, here.Rig) },
		"turn-that-moves": func(b *testing.B, here, there pod) { converse(b, here.Rig, there.Rig) },
		"hold": func(b *testing.B, here, _ pod) {
			for i := 0; b.Loop(); i++ {
				here.uploadTo(b, fmt.Sprint("/", i))
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			server := storetest.Start(b)
			here, there := startPod(b, server), startPod(b, server)
			info := func(field string) float64 {
				text := fmt.Sprintf("%s", proxytest.Must(server.Do("INFO"))(b))
				return proxytest.Must(strconv.ParseFloat(regexp.MustCompile(field + `:([\d.]+)`).FindStringSubmatch(text)[1], 64))(b)
			}
			cpu := func() float64 { return info("used_cpu_sys") + info("used_cpu_user") }
			before := cpu()
			run(b, here, there)
			b.ReportMetric(1e6*(cpu()-before)/float64(b.N), "server-cpu-µs/op")
			b.ReportMetric(float64(here.store.Stats().Requests+there.store.Stats().Requests)/float64(b.N), "round-trips/op")
		})
	}
}
