#!/bin/bash
# Needs npm
echo "cafile=$PWD/roots.pem" >.npmrc
mkdir app && cd app && echo '{}' >package.json
npm install --silent --registry https://registry.npmjs.org leaf
test -d node_modules/leaf
