// The server behind `src/oidc.rs`. It prints its address, and ends with its standard input.
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [modules, clientId, lifetime] = process.argv.slice(2);
const entry = createRequire(`${modules}/`).resolve("oidc-provider");
// It warns of every development default, and standard output is for the address.
console.info = console.warn = () => {};
const { default: Provider } = await import(pathToFileURL(entry).href);

const server = createServer();
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const issuer = `http://127.0.0.1:${server.address().port}`;
const accountId = "user";
const scope = "openid offline_access profile email read write";

const provider = new Provider(issuer, {
  clients: [
    {
      client_id: clientId,
      application_type: "native",
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
      redirect_uris: ["127.0.0.1", "localhost"].flatMap((host) => [
        `http://${host}/callback`,
        `http://${host}/auth/callback`,
      ]),
    },
  ],
  scopes: scope.split(" "),
  clockTolerance: 0,
  pkce: { required: () => true },
  issueRefreshToken: (_context, client) => client.grantTypeAllowed("refresh_token"),
  rotateRefreshToken: true,
  expiresWithSession: () => false,
  ttl: { AccessToken: Number(lifetime) },
  features: {
    devInteractions: { enabled: false },
    deviceFlow: { enabled: true },
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      useGrantedResource: () => true,
      getResourceServerInfo: (_context, audience) => ({ scope, audience, accessTokenFormat: "opaque" }),
    },
  },
});

const grants = [];
const grantIds = [];
provider.on("grant.success", (context) => grants.push(context.oidc.params.grant_type));

async function grantAll({ client_id, resource }) {
  const grant = new provider.Grant({ accountId, clientId: client_id });
  grant.addOIDCScope(scope);
  if (resource) grant.addResourceScope(resource, scope);
  grantIds.push(await grant.save());
  return grantIds.at(-1);
}

const questions = {
  grants: () => grants,
  async token(value) {
    const token = await provider.AccessToken.find(value);
    return token ? { clientId: token.clientId, scope: token.scope, audience: token.aud } : null;
  },
  async device(userCode) {
    const code = await provider.DeviceCode.findByUserCode(userCode.replace(/\W/g, "").toUpperCase());
    if (!code) return false;
    Object.assign(code, { accountId, scope: code.params.scope, grantId: await grantAll(code.params) });
    await code.save();
    return true;
  },
  async revoke() {
    for (const id of grantIds.splice(0)) {
      await Promise.all([provider.AccessToken, provider.RefreshToken].map((kind) => kind.revokeByGrantId(id)));
    }
    return true;
  },
};

const serveProvider = provider.callback();
server.on("request", async (request, response) => {
  const [, first, question, subject] = request.url.split("/");
  if (first === "test") {
    response.end(JSON.stringify(await questions[question](subject)));
  } else if (first === "interaction") {
    const { params } = await provider.interactionDetails(request, response);
    const result = { login: { accountId }, consent: { grantId: await grantAll(params) } };
    await provider.interactionFinished(request, response, result);
  } else {
    serveProvider(request, response);
  }
});

console.log(issuer);
process.stdin.on("end", () => process.exit()).resume();
