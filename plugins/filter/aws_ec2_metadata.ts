import {
  DIRECT,
  defineFilter,
  Field,
  HttpClient,
  messageOf,
  type Packed,
  pack,
  param,
  SettingError,
} from "../../lib/index.ts";

const TOKEN_SECONDS = 21_600;

/** Undefined for what the instance does not have. */
type Ask = (path: string) => Promise<string | undefined>;
type Read = (ask: Ask) => Promise<string | string[] | undefined>;

const at = (path: string) => (ask: Ask) => ask(`meta-data/${path}`);
const inIdentity =
  (key: string): Read =>
  async (ask) =>
    JSON.parse((await ask("dynamic/instance-identity/document")) ?? "{}")[key];
const ofInterface =
  (key: string): Read =>
  async (ask) => {
    const mac = await at("mac")(ask);
    return mac && at(`network/interfaces/macs/${mac}/${key}`)(ask);
  };

const READERS: Readonly<Record<string, Read>> = {
  "account-id": inIdentity("accountId"),
  "ami-id": inIdentity("imageId"),
  "availability-zone": at("placement/availability-zone"),
  "instance-id": inIdentity("instanceId"),
  "instance-type": inIdentity("instanceType"),
  "local-hostname": at("local-hostname"),
  "local-ipv4": at("local-ipv4"),
  "public-hostname": at("public-hostname"),
  "public-ipv4": at("public-ipv4"),
  region: inIdentity("region"),
  "subnet-id": ofInterface("subnet-id"),
  "vpc-id": ofInterface("vpc-id"),
  // This lists the roles' names. Their credentials, one level down, are never asked for.
  "role-name": async (ask) => (await at("iam/security-credentials/")(ask))?.match(/.+/g) ?? undefined,
};

/** The instance metadata service, in its second version: every request carries a session token. */
class MetadataService {
  private token: { text: string; renewAt: number } | undefined;

  constructor(
    private readonly client: HttpClient,
    private readonly endpoint: URL,
  ) {}

  private async request(method: string, path: string, headers: Record<string, string>): Promise<string | undefined> {
    const { status, body } = await this.client.request({
      url: new URL(`/latest/${path}`, this.endpoint),
      method,
      headers,
    });
    if (status === 200) return body.toString();
    if (status === 404 && method === "GET") return undefined;
    this.token = undefined;
    throw new Error(`${this.endpoint.origin} answered ${status} for /latest/${path}`);
  }

  /** The result asks for each path only once. */
  async session(): Promise<Ask> {
    if (!this.token || Date.now() > this.token.renewAt) {
      const text = await this.request("PUT", "api/token", {
        "x-aws-ec2-metadata-token-ttl-seconds": `${TOKEN_SECONDS}`,
      });
      this.token = { text: text ?? "", renewAt: Date.now() + (TOKEN_SECONDS / 2) * 1000 };
    }
    const headers = { "x-aws-ec2-metadata-token": this.token.text };
    const answers = new Map<string, Promise<string | undefined>>();
    return (path) =>
      answers.get(path) ?? (answers.set(path, this.request("GET", path, headers)).get(path) as ReturnType<Ask>);
  }
}

export default defineFilter({
  type: "aws_ec2_metadata",
  summary: "Adds facts about the EC2 instance that the router runs on.",
  params: {
    endpoint: param
      .custom("url", "The instance metadata service. No proxy is used.", (text) => new URL(text))
      .default("http://169.254.169.254"),
    namespace: param
      .string("Where in the record the fields go, such as `aws.ec2`. By default, at the top.")
      .default(""),
    fields: param.list("The facts to add. Those of the default, and `account-id`.").default(
      Object.keys(READERS)
        .filter((name) => name !== "account-id")
        .join(", "),
    ),
    tags: param.list("The instance's tags to add, under `tags`.").default("[]"),
    refresh_interval_secs: param.duration("How often to ask again.").default(10),
    refresh_timeout_secs: param.duration("How long to wait for an answer.").default(1),
    required: param
      .boolean("Refuses to start without an answer. Otherwise events pass unchanged until there is one.")
      .default(true),
  },
  open(settings, context) {
    const place = (...keys: string[]) =>
      Field.of(...([...(settings.namespace.match(/[^.]+/g) ?? []), ...keys] as [string]));
    const wanted = [
      ...settings.fields.map((name) => {
        if (Object.hasOwn(READERS, name)) return { field: place(name), read: READERS[name] as Read };
        throw new SettingError(
          "fields",
          `${name} is no field of the metadata`,
          `they are ${Object.keys(READERS).join(", ")}`,
        );
      }),
      ...settings.tags.map((tag) => ({
        field: place("tags", tag),
        read: at(`tags/instance/${encodeURIComponent(tag)}`),
      })),
    ];
    const timeout = [settings.refresh_timeout_secs, "refresh_timeout_secs"] as const;
    const client = new HttpClient({ connectTimeout: timeout, answerTimeout: timeout, proxy: DIRECT });
    const service = new MetadataService(client, settings.endpoint);
    let facts: { field: Field; value: Packed }[] = [];

    async function refresh(mustSucceed: boolean): Promise<void> {
      try {
        const ask = await service.session();
        const fresh: typeof facts = [];
        for (const { field, read } of wanted) {
          const value = await read(ask);
          if (value !== undefined) fresh.push({ field, value: pack.prepack(value) });
        }
        facts = fresh;
      } catch (error) {
        if (mustSucceed)
          throw new Error(`the instance's metadata cannot be read, and required is true: ${messageOf(error)}`);
        context.log.warnRarely("the instance's metadata cannot be refreshed", { error: messageOf(error) });
      }
    }

    context.every(settings.refresh_interval_secs, () => refresh(false));
    return {
      bounded: true,
      start: () => refresh(settings.required),
      close: () => client.close(),
      filter(event) {
        for (const { field, value } of facts) event.set(field, value);
      },
    };
  },
});
