package main

import (
	"fmt"
	"net/http"
)

// probeCommand is a kubelet's HTTP probe as a command. A mesh rewrites HTTP
// probes to go through its own proxy, which may start only after belay has.
type probeCommand struct {
	URL string `arg:""`
}

func (c probeCommand) Run() error {
	resp, err := (&http.Client{Transport: new(http.Transport)}).Get(c.URL)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", c.URL, resp.Status)
	}
	return nil
}
