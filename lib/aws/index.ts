// What the plugins that talk to AWS share. The SDK itself is loaded only when credentials are first asked for.
export { credentialsFrom } from "./credentials.ts";
export { sdkHandler } from "./handler.ts";
export { credentialParams, credentialsOf, endpointParams, endpointSigner } from "./params.ts";
export { mskTokens, requestSigner } from "./signer.ts";

// The SDK is pinned to a release that supports this Node, so its warning about later ones is of no use to an operator.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
