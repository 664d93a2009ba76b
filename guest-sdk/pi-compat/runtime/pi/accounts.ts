// Signing in to a package's provider. What it is given stays in its private folder.

import type { OAuthAuth, OAuthCredential, OAuthCredentials, OAuthLoginCallbacks } from "@earendil-works/pi-ai";
import type { ProviderConfig } from "@earendil-works/pi-coding-agent";
import { native } from "#boot";
import { notify } from "../host.js";
import { readFileSync, writeFileSync } from "../node/fs/files.js";
import { existsSync, renameSync, rmSync } from "../node/fs/tree.js";
import type { SignalSource } from "./calls.js";
import { ui } from "./ui.js";

type SignIn = NonNullable<ProviderConfig["oauth"]>;

const signIns = new Map<string, SignIn>();
/** A refresh token works once, so requests that find it stale share one renewal. */
const renewals = new Map<string, Promise<OAuthCredentials>>();

const fileOf = (provider: string): string => `${native.privateFolder}/account-${encodeURIComponent(provider)}.json`;

function store(provider: string, credentials: OAuthCredentials): OAuthCredentials {
  const file = fileOf(provider);
  writeFileSync(`${file}.new`, JSON.stringify({ version: 1, credentials }), { mode: 0o600 });
  renameSync(`${file}.new`, file);
  return credentials;
}

export function offerSignIn(provider: string, signIn: SignIn): void {
  signIns.set(provider, signIn);
  native.registerHook("provider_account", [...signIns.keys()]);
}

async function typed(message: string, placeholder?: string): Promise<string> {
  const answer = await ui.input(message, placeholder);
  if (answer === undefined) throw new Error("The sign-in was cancelled");
  return answer;
}

function callbacks(signal: AbortSignal): OAuthLoginCallbacks {
  return {
    signal,
    onAuth: ({ url, instructions }) => notify(`Open ${url}${instructions ? `\n${instructions}` : ""}`, "info"),
    onDeviceCode: ({ userCode, verificationUri }) => notify(`Open ${verificationUri} and enter ${userCode}`, "info"),
    onProgress: (message) => notify(message, "info"),
    onPrompt: ({ message, placeholder }) => typed(message, placeholder),
    async onSelect({ message, options }) {
      const chosen = await ui.select(
        message,
        options.map(({ label }) => label),
      );
      return options.find(({ label }) => label === chosen)?.id;
    },
  };
}

/** The sign-in of a provider that is given as an object, in the older shape. */
export function signInOf(oauth: OAuthAuth): SignIn {
  const withKey = async (credential: OAuthCredential): Promise<OAuthCredentials> => ({
    ...credential,
    apiKey: (await oauth.toAuth(credential)).apiKey,
  });
  return {
    name: oauth.name,
    login: (user) =>
      oauth
        .login({
          signal: user.signal as AbortSignal,
          prompt: async (prompt) =>
            prompt.type === "select" ? ((await user.onSelect(prompt as never)) ?? "") : user.onPrompt(prompt),
          notify(event) {
            if (event.type === "auth_url") user.onAuth(event);
            else if (event.type === "device_code") user.onDeviceCode(event);
            else user.onProgress?.(event.message);
          },
        })
        .then(withKey),
    refreshToken: (credential, signal) => oauth.refresh(credential as OAuthCredential, signal).then(withKey),
    getApiKey: (credential) => String(credential.apiKey),
  };
}

/** The key of the account that the user signed in to, renewed if need be. */
export async function accountKey(provider: string, signal: AbortSignal): Promise<string | undefined> {
  const signIn = signIns.get(provider);
  if (!signIn || !existsSync(fileOf(provider))) return undefined;
  const { credentials } = JSON.parse(String(readFileSync(fileOf(provider), "utf8")));
  if (credentials.expires > Date.now()) return signIn.getApiKey(credentials);
  const renewal =
    renewals.get(provider) ?? signIn.refreshToken(credentials, signal).then((fresh) => store(provider, fresh));
  renewals.set(provider, renewal);
  return signIn.getApiKey(await renewal.finally(() => renewals.delete(provider)));
}

export async function accountStep(
  { provider, step }: { provider: string; step: string },
  signal: SignalSource,
): Promise<object> {
  const signIn = signIns.get(provider);
  if (step === "key") return { apiKey: await accountKey(provider, signal()) };
  if (step === "login" && signIn) store(provider, await signIn.login(callbacks(signal())));
  else rmSync(fileOf(provider), { force: true });
  return {};
}
