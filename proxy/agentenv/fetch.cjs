// @ts-check
// Sends fetch and node:https through the proxy on Node versions that ignore NODE_USE_ENV_PROXY.
"use strict";

const http = require("node:http");
const https = require("node:https");
const net = require("node:net");
const tls = require("node:tls");

/**
 * Opens a tunnel to a host, or a direct connection to one in NO_PROXY.
 * @param {{hostname: string, port: string, protocol: string}} target
 * @param {import("node:tls").ConnectionOptions} options
 * @param {(error: Error | null, socket?: import("node:net").Socket) => void} done
 */
function tunnel(target, options, done) {
  const secure = target.protocol === "https:";
  const host = target.hostname.replace(/^\[|\]$/g, "");
  const port = Number(target.port) || (secure ? 443 : 80);
  const path = `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
  /** @param {import("node:net").Socket} socket */
  const opened = (socket) => {
    if (secure) {
      const inner = tls.connect({ servername: net.isIP(host) ? undefined : host, ...options, socket, host });
      inner.once("error", done).once("secureConnect", () => done(null, inner.off("error", done)));
    } else {
      done(null, socket);
    }
  };
  if (process.env.NO_PROXY?.split(",").includes(host)) {
    const socket = net.connect({ host, port, autoSelectFamily: true });
    socket.once("error", done).once("connect", () => opened(socket.off("error", done)));
    return;
  }
  http
    .request(String(process.env.HTTPS_PROXY), { method: "CONNECT", path, headers: { host: path }, agent: false })
    .on("error", done)
    .on("connect", (response, socket) => {
      if (response.statusCode !== 200) {
        socket.destroy();
        done(new Error(`belay answered ${response.statusCode} to CONNECT ${path}`));
      } else {
        opened(socket);
      }
    })
    .end();
}

/** @type {(target: Parameters<typeof tunnel>[0], done: Parameters<typeof tunnel>[2]) => void} */
const connect = (target, done) => tunnel(target, {}, done);

/** @type {(options: import("node:tls").ConnectionOptions, done: Parameters<typeof tunnel>[2]) => void} */
const createConnection = (options, done) =>
  tunnel({ hostname: String(options.host), port: String(options.port), protocol: "https:" }, options, done);

if (process.env.HTTPS_PROXY && typeof Headers === "function" && !process.allowedNodeEnvironmentFlags.has("--use-env-proxy")) {
  // On the prototype, because SDKs make agents of their own to keep connections alive.
  Reflect.set(https.Agent.prototype, "createConnection", createConnection);
  new Headers(); // makes Node create the dispatcher that is replaced here
  const key = Symbol.for("undici.globalDispatcher.1");
  const Agent = Reflect.get(globalThis, key).constructor;
  Reflect.set(globalThis, key, new Agent({ connect }));
}
