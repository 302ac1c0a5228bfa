#!/bin/bash
# Needs cargo
cargo init -q --vcs none --name app app && cd app
echo 'leaf = "1"' >>Cargo.toml
cargo fetch -q
