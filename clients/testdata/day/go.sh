#!/bin/bash
# Needs go
GOPROXY=https://proxy.golang.org GOSUMDB=off GOFLAGS=-modcacherw go mod download code.example/leaf@v1.0.0
