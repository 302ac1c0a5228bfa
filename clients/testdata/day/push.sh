#!/bin/bash
# Needs git
git init -q -b main app && cd app
git config core.compression 0
git config core.bigFileThreshold 1m
head -c 100000000 /dev/urandom >data
git add data && git -c user.name=test -c user.email=test@own.example commit -qm Data
git push -q https://git.example/app.git main
git ls-remote https://git.example/app.git | grep -q "$(git rev-parse HEAD)"
