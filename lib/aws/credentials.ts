import { exec } from "node:child_process";
import { promisify } from "node:util";
import type { AwsCredentialIdentity } from "@smithy/types";
import { HttpClient } from "../net/http-client.ts";
import { sdkHandler } from "./handler.ts";

/** Gives credentials that are valid now. Temporary ones are kept, and renewed before they expire. */
export type Credentials = () => Promise<AwsCredentialIdentity>;

type Maybe<Type> = Type | undefined;

export interface Role {
  readonly arn: string;
  readonly sessionName: string;
  readonly region: string;
  readonly policy?: Maybe<string>;
  readonly seconds?: Maybe<number>;
  readonly endpoint?: Maybe<string>;
  readonly proxy?: Maybe<string>;
}

const STS_TIMEOUT = [15, "no setting"] as const;

function lazily(make: (sdk: typeof import("@aws-sdk/credential-providers")) => Credentials): Credentials {
  let provider: Promise<Credentials> | undefined;
  return async () => {
    provider ??= import("@aws-sdk/credential-providers").then(make);
    return (await provider)();
  };
}

function stsConfig({ region, endpoint, proxy }: Role) {
  const client = new HttpClient({ connectTimeout: STS_TIMEOUT, answerTimeout: STS_TIMEOUT, proxy });
  return { region, endpoint, requestHandler: sdkHandler(client) };
}

/** What the command prints is secret, and so is kept out of every message. */
async function runCredentialProcess(command: string): Promise<AwsCredentialIdentity> {
  const { stdout } = await promisify(exec)(command, { timeout: 60_000 }).catch((error) => {
    throw new Error(`the credential process ended with ${error.signal ?? `status ${error.code}`}`);
  });
  try {
    const { AccessKeyId, SecretAccessKey, SessionToken, Expiration } = JSON.parse(stdout);
    return {
      accessKeyId: AccessKeyId.trim(),
      secretAccessKey: SecretAccessKey.trim(),
      sessionToken: SessionToken,
      expiration: Expiration ? new Date(Expiration) : undefined,
    };
  } catch {
    throw new Error("the credential process must print JSON with AccessKeyId and SecretAccessKey");
  }
}

/** Each source of credentials. None touches anything before it is asked for them. */
export const credentialsFrom = {
  /** The environment, the shared files, a web identity token, then the container's or the instance's role. */
  chain: (region: string, profile?: string): Credentials =>
    lazily((sdk) => sdk.fromNodeProviderChain({ profile, clientConfig: { region } })),

  /** Undefined if both are empty, as they are when they come from environment variables that are not set. */
  keys(accessKeyId = "", secretAccessKey = ""): Credentials | undefined {
    if (!accessKeyId && !secretAccessKey) return undefined;
    return async () => {
      if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey };
      throw new Error(
        `the AWS ${accessKeyId ? "secret key" : "key id"} is empty; give both parts of the key, or neither`,
      );
    };
  },

  assumedRole: (role: Role, caller: Credentials, externalId?: string): Credentials =>
    lazily((sdk) =>
      sdk.fromTemporaryCredentials({
        masterCredentials: caller,
        clientConfig: stsConfig(role),
        params: {
          RoleArn: role.arn,
          RoleSessionName: role.sessionName,
          Policy: role.policy,
          DurationSeconds: role.seconds,
          ExternalId: externalId,
        },
      }),
    ),

  webIdentity: (role: Role, tokenFile: string): Credentials =>
    lazily((sdk) =>
      sdk.fromTokenFile({
        webIdentityTokenFile: tokenFile,
        clientConfig: stsConfig(role),
        roleArn: role.arn,
        roleSessionName: role.sessionName,
        policy: role.policy,
        durationSeconds: role.seconds,
      }),
    ),

  sharedFile: (filepath?: string, profile?: string): Credentials =>
    lazily((sdk) => sdk.fromIni({ filepath, profile, ignoreCache: true })),

  /** Runs the command each time, and leaves it to the SDK's client to keep the result. */
  process:
    (command: string): Credentials =>
    () =>
      runCredentialProcess(command),

  container: (relativeUri: string): Credentials =>
    lazily((sdk) => sdk.fromHttp({ awsContainerCredentialsRelativeUri: relativeUri })),

  /** The role of the container, if there is one, or else of the instance. `timeout` is in milliseconds. */
  machine: (options: { maxRetries?: Maybe<number>; timeout?: Maybe<number> }): Credentials =>
    lazily((sdk) => {
      const { env } = process;
      if (env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || env.AWS_CONTAINER_CREDENTIALS_FULL_URI)
        return sdk.fromHttp(options);
      // The SDK looks at this switch only in its default chain.
      if (env.AWS_EC2_METADATA_DISABLED?.toLowerCase() === "true")
        throw new Error("the instance's credentials cannot be had, as AWS_EC2_METADATA_DISABLED is true");
      return sdk.fromInstanceMetadata(options);
    }),
};
