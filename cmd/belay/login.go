package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"belay/inspect/visible"
	"belay/proxy/admin"
)

type loginCommand struct {
	URL string `arg:"" help:"The console, such as https://belay.corp.example."`
}

func (c loginCommand) Run() error {
	login, err := admin.SignIn(context.Background(), wholeURL(c.URL, "https"), func(address, code string) {
		fmt.Fprintf(os.Stderr, "Open %s and enter the code %s\n", visible.Line(address), visible.Line(code))
	})
	if err == nil {
		err = saveLogin(login)
	}
	if err == nil {
		fmt.Printf("Signed in to %s. To sign out, delete %s.\n", login.URL, loginPath())
	}
	return err
}

func wholeURL(address, scheme string) string {
	if !strings.Contains(address, "://") {
		address = scheme + "://" + address
	}
	return strings.TrimSuffix(address, "/")
}

func loginPath() string {
	dir, _ := os.UserConfigDir() // without one, the file goes in the current folder
	return filepath.Join(dir, "belay", "login.json")
}

func saveLogin(login admin.Login) error {
	data, _ := json.Marshal(login) // plain data always encodes
	if err := os.MkdirAll(filepath.Dir(loginPath()), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(loginPath(), data, 0o600)
}

// adminClient returns a client for the console that the person has signed in to,
// unless an address or the admin token says that another belay is meant.
func adminClient(address string) (admin.Client, error) {
	s, err := loadSettings(os.Environ())
	if err != nil {
		return admin.Client{}, err
	}
	var login admin.Login
	data, _ := os.ReadFile(loginPath()) // without the file, nobody has signed in
	signedIn, token := json.Unmarshal(data, &login) == nil && login.Format == 1, s.Proxy.Hold.AdminToken
	switch {
	case signedIn && (wholeURL(address, "https") == login.URL || address == "" && token == ""):
		fresh, err := login.Fresh(context.Background())
		if err == nil && fresh.IDToken+fresh.RefreshToken != login.IDToken+login.RefreshToken {
			err = saveLogin(fresh)
		}
		return admin.Client{URL: login.URL, Token: fresh.IDToken}, err
	case token == "":
		return admin.Client{}, errors.New("set BELAY_ADMIN_TOKEN or BELAY_ADMIN_TOKEN_FILE to the token that the proxy was given, or sign in to a console with belay login")
	}
	return admin.Client{URL: wholeURL(cmp.Or(address, s.AdminListen), "http"), Token: token}, nil
}
