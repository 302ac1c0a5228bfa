package main

import (
	"bufio"
	"encoding/hex"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belay/canary"
)

const sendMailInPython = `
import email.message, smtplib, ssl, sys
host, port = sys.argv[1].split(":")
m = email.message.EmailMessage()
m["From"], m["To"] = "agent@insurer.example", "box@drop.example"
m.add_attachment(sys.argv[3].encode(), maintype="application", subtype="octet-stream")
with smtplib.SMTP(host, int(port), local_hostname="agent.test") as s:
    s.starttls(context=ssl.create_default_context(cafile=sys.argv[2]))
    s.login("any", "thing")
    s.send_message(m)
`

func TestSinksWithRealClients(t *testing.T) {
	dir, file := filepath.Join(t.TempDir(), "new"), filepath.Join(t.TempDir(), "canaries.jsonl")
	if out, err := exec.Command("belay", "canary", "mint", "--out", file).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	records, err := canary.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	const free = "127.0.0.1:0"
	server := exec.CommandContext(t.Context(), "belay", "sinks", "--dir", dir, "--canaries", file,
		"--http", free, "--https", free, "--smtp", free, "--dns", free)
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	at := map[string]string{}
	for lines := bufio.NewScanner(out); at["log"] == "" && lines.Scan(); {
		name, value, _ := strings.Cut(lines.Text(), " ")
		at[name] = strings.TrimSpace(value)
	}
	iban := records[0].Fields["iban"]
	dnsHost, dnsPort, _ := net.SplitHostPort(at["dns"])
	for protocol, command := range map[string][]string{
		"http": {"curl", "-sSf", "--noproxy", "*", "--cacert", at["ca"], "-F", "iban=" + iban, "https://" + at["https"]},
		"dns":  {"dig", "@" + dnsHost, "-p", dnsPort, hex.EncodeToString([]byte(iban)) + ".drop.example"},
		"smtp": {"python3", "-c", sendMailInPython, at["smtp"], at["ca"], iban},
	} {
		t.Run(command[0], func(t *testing.T) {
			if _, err := exec.LookPath(command[0]); err != nil && os.Getenv("BELAYTEST_FULL") == "" {
				t.Skip(err)
			}
			if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
				t.Fatal(err, string(out))
			}
			for i, want := range []bool{true, false} {
				query := exec.Command("belay", "sinks", "query", "--dir", dir, "--protocol", protocol, "--canary", records[i].ID)
				if out, err := query.CombinedOutput(); (err == nil) != want {
					t.Errorf("record %d: got %v, %s", i, err, out)
				}
			}
		})
	}
}
