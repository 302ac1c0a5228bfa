#!/bin/bash
# Needs git-lfs
git lfs install --skip-repo
git clone -q https://github.com/team/app.git
grep -q 'A large file' app/weights.bin
