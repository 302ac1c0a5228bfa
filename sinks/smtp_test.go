package sinks

import (
	"bytes"
	"testing"

	"belay/canary"
)

func FuzzMail(f *testing.F) {
	const planted = "POL-KQZ-4471902"
	watch := canary.NewWatch([]canary.Record{{ID: "c", Fields: map[string]string{"policy": planted}}})
	f.Add([]byte("Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Transfer-Encoding: base64\r\n\r\naGk=\r\n--b--"))
	f.Add([]byte("Subject: =?utf-8?q?caf=C3=A9?=\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n=2D="))
	f.Fuzz(func(t *testing.T, message []byte) {
		var got Entry
		session := mailSession{sinks: New(watch, func(e Entry) error { got = e; return nil })}
		if err := session.Data(bytes.NewReader(append(message, "   "+planted...))); err != nil || !(Query{Canary: "c"}).Matches(got) {
			t.Errorf("%q hid the canary after it: %v", message, err)
		}
	})
}
