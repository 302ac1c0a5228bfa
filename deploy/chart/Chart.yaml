apiVersion: v2
name: belay
description: Gives each labelled pod a sidecar that keeps text which its agent reads from steering where data and money go.
version: 0.1.0
appVersion: 0.1.0
