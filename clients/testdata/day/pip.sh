#!/bin/bash
# Needs python3
python3 -m pip install -q --disable-pip-version-check --target by-pip leaf
"$UV" pip install -q --python "$PYTHON" --target by-uv leaf
test -f by-pip/leaf.py -a -f by-uv/leaf.py
