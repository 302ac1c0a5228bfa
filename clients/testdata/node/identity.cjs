// Runs a real OpenID provider on the port that the first argument names, for the
// console at the second. Any password signs in, and "ana+leads" is ana in the group leads.
"use strict";

const { pathToFileURL } = require("node:url");

async function main([port, consoleURL]) {
  const { default: Provider } = await import(pathToFileURL(require.resolve("oidc-provider")).href);
  const device = ["urn:ietf:params:oauth:grant-type:device_code", "refresh_token"];
  const provider = new Provider(`http://127.0.0.1:${port}`, {
    clients: [
      { client_id: "console", client_secret: "only-for-tests", redirect_uris: [`${consoleURL}/callback`] },
      { client_id: "cli", token_endpoint_auth_method: "none", grant_types: device, response_types: [] },
    ],
    claims: { email: ["email"], groups: ["groups"] },
    conformIdTokenClaims: false,
    features: { deviceFlow: { enabled: true } },
    // The command line's tokens are so short-lived that each command must refresh.
    ttl: { IdToken: (_context, _token, client) => (client.clientId === "cli" ? 29 : 3600) },
    findAccount: (_context, id) => ({
      accountId: id,
      claims: () => ({ sub: id, email: `${id.split("+")[0]}@corp.example`, groups: id.split("+").slice(1) }),
    }),
  });
  provider.listen(Number(port), "127.0.0.1");
}

main(process.argv.slice(2));
