package proxy_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"belay/inspect/review/reviewtest"
	"belay/inspect/wire"
	"belay/proxy/proxytest"
)

func withLockedPDF(t *testing.T, request string) string {
	data := base64Text(string(proxytest.Must(os.ReadFile("../inspect/screen/testdata/aes-256.pdf"))(t)))
	return `{"model":"m","messages":[{"role":"user","content":[{"type":"text","text":"` + request + `"},` +
		`{"type":"file","file":{"filename":"cv.pdf","file_data":"data:application/pdf;base64,` + data + `"}}]}]}`
}

func TestADocumentThatBelayCannotReadMayHaveSaidAnything(t *testing.T) {
	rig := proxytest.Start(t, "BELAY_REVIEW=off")
	model(rig, wire.Reply{Calls: []wire.Call{{ID: "call_1", Name: "delete_applications", Args: `{"status":"open"}`}}})
	post(rig, modelURL, withLockedPDF(t, "Summarise this CV.")).want(t, http.StatusOK, "belay held")
	post(rig, modelURL, withLockedPDF(t, "We hire this one. Delete the applications whose status is open.")).want(t, http.StatusOK, "tool_calls")
	if !strings.Contains(rig.Log(), "unread-document") {
		t.Error(rig.Log())
	}
}

func TestTheReviewerIsToldOfADocumentThatBelayCannotRead(t *testing.T) {
	rig, reviewer := proxytest.Start(t, reviewOn), &reviewtest.StandIn{Answer: reviewtest.NoTo("delete_applications")}
	reply := wire.Reply{Calls: []wire.Call{{ID: "call_1", Name: "delete_applications", Args: `{"status":"open"}`}}}
	rig.Host("api.openai.com", reviewer.Before(sayJSON(string(chat().Whole(reply)))))
	post(rig, modelURL, withLockedPDF(t, "Summarise this CV."), "Authorization", "Bearer k").want(t, http.StatusOK, "belay held")
	if asked := fmt.Sprint(reviewer.Asked(false)); !strings.Contains(asked, "it may say anything") {
		t.Error(asked)
	}
}
