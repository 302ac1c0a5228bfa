#!/bin/bash
# Needs npm
# With no preset, each tool fails and says why.
says_why() {
  if "$@" >said 2>&1 || ! grep -q 'belay held' said; then
    cat said
    exit 1
  fi
}
says_why git clone https://github.com/team/app.git
says_why python3 -m pip install --disable-pip-version-check --target by-pip leaf
says_why "$UV" pip install --python "$PYTHON" --target by-uv leaf
says_why npm install --registry https://registry.npmjs.org leaf
says_why env GOPROXY=https://proxy.golang.org go mod download code.example/leaf@v1.0.0
