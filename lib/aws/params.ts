// The two ways in which Fluentd's plugins spell AWS credentials: that of `s3`, and OpenSearch's <endpoint>.
import { milliseconds } from "../base/waiting.ts";
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { BadInput } from "../event/bad-input.ts";
import { type Credentials, credentialsFrom, type Role } from "./credentials.ts";
import { type RequestSigner, requestSigner } from "./signer.ts";

const roleParams = {
  role_arn: param.name("The role to assume.").secret(),
  role_session_name: param.name("Names the session in AWS's logs."),
  policy: param.stated("An IAM policy, as JSON, that narrows what the session may do."),
  duration_seconds: param.integer("How long a session lasts before it is renewed.", 900, 43_200).optional(),
  sts_region: param.stated("The region of the token service. By default, the plugin's."),
  sts_endpoint_url: param.stated("The URL of the token service."),
  sts_http_proxy: param.stated("A proxy for the token service.").secret(),
};

/** The SDK takes another address for the metadata service from the environment only. */
const onlyUsual = (description: string, usual: string) =>
  param
    .string(description)
    .map((stated) => {
      if (stated !== usual) throw new BadInput("put another address in AWS_EC2_METADATA_SERVICE_ENDPOINT");
    })
    .default(usual);

/** With none of them, the SDK's own chain decides. */
export const credentialParams = {
  aws_key_id: param.stated("The id of an access key.").secret(),
  aws_sec_key: param.stated("The secret of that key.").secret(),
  aws_profile: param.stated("A profile in the shared AWS files."),
  aws_credential_process: param.stated("A command that prints credentials as JSON.").secret(),
  assume_role_credentials: param
    .section("Assumes a role, with whatever other credentials are given.", {
      ...roleParams,
      external_id: param.stated("The id that the role's trust policy asks of third parties.").secret(),
    })
    .optional(),
  web_identity_credentials: param
    .section("Assumes a role with an OpenID Connect token, as on EKS.", {
      ...roleParams,
      web_identity_token_file: param.name("The file that holds the token. It is read again for each session."),
    })
    .optional(),
  instance_profile_credentials: param
    .section("Uses the role of the ECS task or the EC2 instance.", {
      retries: param.integer("How often to ask the metadata service again.", 0).optional(),
      ip_address: onlyUsual("The metadata service's address.", "169.254.169.254"),
      port: onlyUsual("The metadata service's port.", "80"),
      http_open_timeout: param.duration("The time allowed for connecting to the metadata service.").default(1),
      http_read_timeout: param.duration("The time allowed for its answer. The longer of the two holds.").default(1),
    })
    .optional(),
  shared_credentials: param
    .section("Reads a shared credentials file.", {
      path: param.stated("The file. By default, `~/.aws/credentials`."),
      profile_name: param.stated("The profile. By default, `AWS_PROFILE` or `default`."),
    })
    .optional(),
  aws_iam_retries: param.integer("An old spelling of `retries` in `<instance_profile_credentials>`.", 0).optional(),
};

function roleOf(settings: Settings<typeof roleParams>, region: string): Role {
  return {
    arn: settings.role_arn,
    sessionName: settings.role_session_name,
    region: settings.sts_region ?? region,
    policy: settings.policy,
    seconds: settings.duration_seconds,
    endpoint: settings.sts_endpoint_url,
    proxy: settings.sts_http_proxy,
  };
}

/** The first source that is given, in Fluentd's order. */
function ownCredentials(settings: Settings<typeof credentialParams>, region: string): Credentials {
  const { web_identity_credentials: web, instance_profile_credentials: machine, shared_credentials: shared } = settings;
  const keys = credentialsFrom.keys(settings.aws_key_id, settings.aws_sec_key);
  if (keys) return keys;
  if (settings.aws_profile) return credentialsFrom.chain(region, settings.aws_profile);
  if (settings.aws_credential_process) return credentialsFrom.process(settings.aws_credential_process);
  if (web) return credentialsFrom.webIdentity(roleOf(web, region), web.web_identity_token_file);
  if (machine) {
    const timeout = milliseconds(Math.max(machine.http_open_timeout, machine.http_read_timeout));
    return credentialsFrom.machine({ maxRetries: machine.retries, timeout });
  }
  if (shared) return credentialsFrom.sharedFile(shared.path, shared.profile_name);
  if (settings.aws_iam_retries !== undefined) return credentialsFrom.machine({ maxRetries: settings.aws_iam_retries });
  return credentialsFrom.chain(region);
}

export function credentialsOf(settings: Settings<typeof credentialParams>, region: string): Credentials {
  const own = ownCredentials(settings, region);
  const role = settings.assume_role_credentials;
  return role ? credentialsFrom.assumedRole(roleOf(role, region), own, role.external_id) : own;
}

export const endpointParams = {
  url: param.name("The domain's URL."),
  region: param.name("The domain's region."),
  aws_service_name: param.choice("`aoss` for a serverless collection.", ["es", "aoss"]).default("es"),
  access_key_id: param.stated("The id of an access key. By default, the SDK's own chain decides.").secret(),
  secret_access_key: param.stated("The secret of that key.").secret(),
  assume_role_arn: param.stated("A role to assume, where no key is given.").secret(),
  assume_role_session_name: param.name("Names that session in AWS's logs.").default("fluentd"),
  assume_role_web_identity_token_file: param.stated("A file with an OpenID Connect token to assume the role with."),
  sts_credentials_region: param.stated("The region of the token service. By default, `region`."),
  ecs_container_credentials_relative_uri: param.stated("Where the ECS agent serves the task's credentials."),
  refresh_credentials_interval: param.ignored("Credentials are renewed before they expire."),
};

function endpointCredentials(settings: Settings<typeof endpointParams>): Credentials {
  const { assume_role_arn: arn, assume_role_web_identity_token_file: tokenFile } = settings;
  const { ecs_container_credentials_relative_uri: containerUri } = settings;
  const region = settings.sts_credentials_region ?? settings.region;
  const own = containerUri ? credentialsFrom.container(containerUri) : credentialsFrom.chain(region);
  if (!arn) return own;
  const role = { arn, sessionName: settings.assume_role_session_name, region };
  return tokenFile ? credentialsFrom.webIdentity(role, tokenFile) : credentialsFrom.assumedRole(role, own);
}

export function endpointSigner(settings: Settings<typeof endpointParams>): RequestSigner {
  const keys = credentialsFrom.keys(settings.access_key_id, settings.secret_access_key);
  return requestSigner(settings.aws_service_name, settings.region, keys ?? endpointCredentials(settings));
}
