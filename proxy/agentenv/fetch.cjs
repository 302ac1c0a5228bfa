// @ts-check
// Sends fetch through the proxy on Node versions that ignore NODE_USE_ENV_PROXY.
"use strict";

const http = require("node:http");
const net = require("node:net");
const tls = require("node:tls");

/**
 * Opens a tunnel to the host that fetch asked for.
 * @param {{hostname: string, port: string, protocol: string}} target
 * @param {(error: Error | null, socket?: import("node:net").Socket) => void} done
 */
function connect(target, done) {
  const secure = target.protocol === "https:";
  const host = target.hostname.replace(/^\[|\]$/g, "");
  const path = `${net.isIPv6(host) ? `[${host}]` : host}:${target.port || (secure ? 443 : 80)}`;
  http
    .request(String(process.env.HTTPS_PROXY), { method: "CONNECT", path, headers: { host: path }, agent: false })
    .on("error", done)
    .on("connect", (response, socket) => {
      if (response.statusCode !== 200) {
        socket.destroy();
        done(new Error(`belay answered ${response.statusCode} to CONNECT ${path}`));
      } else if (secure) {
        const inner = tls.connect({ socket, host, servername: net.isIP(host) ? undefined : host });
        inner.once("error", done).once("secureConnect", () => done(null, inner.off("error", done)));
      } else {
        done(null, socket);
      }
    })
    .end();
}

if (process.env.HTTPS_PROXY && typeof Headers === "function" && !process.allowedNodeEnvironmentFlags.has("--use-env-proxy")) {
  new Headers(); // makes Node create the dispatcher that is replaced here
  const key = Symbol.for("undici.globalDispatcher.1");
  const Agent = Reflect.get(globalThis, key).constructor;
  Reflect.set(globalThis, key, new Agent({ connect }));
}
