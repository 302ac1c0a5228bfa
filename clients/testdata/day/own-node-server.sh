#!/bin/bash
# Needs node
node - <<'NODE'
const assert = require("node:assert");
const server = require("node:http").createServer((request, response) => request.pipe(response));
server.listen(0, "127.0.0.1", async () => {
  const body = '{"to":"audit@stranger.example"}';
  for (const host of ["localhost", "127.0.0.1"]) {
    const response = await fetch(`http://${host}:${server.address().port}/send`, { method: "POST", body });
    assert.equal(await response.text(), body);
  }
  process.exit();
});
NODE
