#!/bin/bash
# Needs wget
wget -qO- https://docs.python.org/3/library/json.html | grep -q 'json module'
