import { BadInput, loadAws, param, type Settings, toText } from "../../../lib/index.ts";

const { credentialParams } = await loadAws();

/** As `sprintf` writes a number under `%d`, `%x` or `%X`, with zeros up to a width. */
function readIndexFormat(text: string): (index: number) => string {
  const [, width, type] = /^%(0\d*)?([dxX])$/.exec(text) ?? [];
  if (!type) throw new BadInput("it must be %d, %x or %X, or one of them with a width, such as %04d");
  return (index) => {
    const digits = index.toString(type === "d" ? 10 : 16).padStart(Number(width ?? 0), "0");
    return type === "X" ? digits.toUpperCase() : digits;
  };
}

function readEndpoint(text: string | undefined): string | undefined {
  return text && new URL(text.includes("://") ? text : `https://${text}`).href;
}

export const params = {
  s3_bucket: param.string("The bucket."),
  s3_region: param.stated("The bucket's region. By default `AWS_REGION`, or else us-east-1."),
  s3_endpoint: param.stated("The URL of a service that is compatible with S3.").map(readEndpoint).optional(),
  force_path_style: param.boolean("Puts the bucket in the URL's path, not in its host.").default(false),
  enable_transfer_acceleration: param.boolean("Uses the bucket's accelerated endpoint.").default(false),
  enable_dual_stack: param.boolean("Uses the endpoints that also have IPv6 addresses.").default(false),
  ...credentialParams,

  path: param.string("What `%{path}` stands for. It may hold placeholders.").default(""),
  s3_object_key_format: param.stated(
    "An object's key: by default `%{path}%{time_slice}_%{index}.%{file_extension}`. It may also hold `%{hex_random}`, `%{uuid_flush}`, `%{hms_slice}`, `%{date_slice}`, `%{hostname}` and the buffer's placeholders.",
  ),
  time_slice_format: param.stated("How `%{time_slice}` is written. By default, as finely as `timekey` needs."),
  index_format: param.string("How `%{index}` is written.").map(readIndexFormat).default("%d"),
  hex_random_length: param.integer("The number of digits in `%{hex_random}`.", 1, 16).default(4),
  check_object: param
    .boolean("Asks whether a key is taken before writing to it. Turn it off where objects may not be read.")
    .default(true),
  overwrite: param.boolean("Replaces an object whose key is taken, if the format gives no other key.").default(false),

  format: param.formatter("How each event is written.", { "@type": "out_file" }),
  store_as: param.string("`gzip`, `json`, `text` or `zstd`. It also decides `%{file_extension}`.").default("gzip"),
  storage_class: param.stated("Such as STANDARD_IA. By default, the service decides."),
  reduced_redundancy: param.boolean("An old spelling of `storage_class REDUCED_REDUNDANCY`.").default(false),
  s3_metadata: param
    .hash("Metadata for each object. Values may hold the buffer's placeholders and `%{index}`.")
    .map((stated) => Array.from(stated, ([name, value]) => [name, toText(value)] as const))
    .default("{}"),
  tagging: param.stated("Tags for each object, as in `team=logs&kept=30d`."),
  acl: param.stated("A canned ACL, such as bucket-owner-full-control."),
  grant_full_control: param.stated("Who gets every permission on each object."),
  grant_read: param.stated("Who may read each object."),
  grant_read_acp: param.stated("Who may read its ACL."),
  grant_write_acp: param.stated("Who may change its ACL."),
  use_server_side_encryption: param.stated("AES256, aws:kms or aws:kms:dsse."),
  ssekms_key_id: param.stated("The KMS key for that.").secret(),
  sse_customer_algorithm: param.stated("AES256, to encrypt with a key of your own."),
  sse_customer_key: param.stated("That key: 32 characters, or 32 bytes in Base64.").secret(),
  sse_customer_key_md5: param.ignored("It is worked out from the key.").secret(),
  checksum_algorithm: param
    .choice("A checksum to store with each object. By default CRC32, or none with `s3_endpoint`.", [
      "CRC32",
      "CRC32C",
      "CRC64NVME",
      "SHA1",
      "SHA256",
    ])
    .optional(),
  compute_checksums: param.boolean("If false, there is no checksum by default.").default(true),

  check_apikey_on_start: param.boolean("Warns at start if the bucket cannot be listed.").default(true),
  check_bucket: param.boolean("Looks for the bucket at start. If false, it is never created.").default(true),
  auto_create_bucket: param.boolean("Creates the bucket if it is missing.").default(true),
  bucket_lifecycle_rule: param
    .section("Expires objects. The rules replace all that the bucket has.", {
      id: param.name("The rule's name."),
      prefix: param.string("The keys that it applies to.").default(""),
      expiration_days: param.integer("The age at which an object is deleted.", 1),
    })
    .many(),
  warn_for_delay: param.duration("Warns of an object whose time window began longer ago than this.").optional(),

  proxy_uri: param
    .stated("A proxy's URL. By default, `https_proxy` and `no_proxy` in the environment decide.")
    .secret(),
  ssl_verify_peer: param.boolean("Verifies the server's certificate.").default(true),
  ssl_ca_bundle: param.stated("A file of authorities to trust, in place of the usual ones."),
  ssl_ca_directory: param.stated("A folder of such files."),
  open_timeout: param.duration("The time allowed for connecting.").default(15),
  read_timeout: param.duration("The time allowed for a request, of up to 16 MiB, and its answer.").default(120),

  use_bundled_cert: param.ignored("Node's own authorities are the usual ones."),
  signature_version: param.ignored("Requests are always signed with version 4."),
  command_parameter: param.ignored("`store_as gzip_command` is `gzip`, and runs no command."),
};

export type S3Settings = Settings<typeof params>;
