// The requests that the output makes of S3.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import {
  type BucketLocationConstraint,
  type CompletedPart,
  type CreateMultipartUploadRequest,
  S3,
  S3ServiceException,
} from "@aws-sdk/client-s3";
import { clientTls, HttpClient, ignore, type Log, loadAws, messageOf, Writer } from "../../../lib/index.ts";
import type { S3Settings } from "./params.ts";

const { credentialsOf, sdkHandler } = await loadAws();

/** A larger object goes in parts of this size. S3 wants at least 5 MiB, and some services want them all alike. */
const PART_SIZE = 16 << 20;
/** The metadata that names an object's chunk. */
const OWNER = "router-chunk";

export interface Upload {
  readonly key: string;
  readonly owner: string;
  readonly contentType: string;
  readonly metadata: Record<string, string>;
  /** Only spares the memory for a part from growing step by step. */
  readonly likelySize: number;
  readonly replaces: boolean;
  readonly signal: AbortSignal;
  content(): AsyncIterable<Buffer>;
}

/** Empty content makes no object. */
export type Outcome = "written" | "taken" | "empty";

export const statusOf = (error: unknown) =>
  error instanceof S3ServiceException ? error.$metadata.httpStatusCode : undefined;

const isNamed = (error: unknown, name: string) => error instanceof S3ServiceException && error.name === name;

/** The answer to a HEAD has no body, and so the SDK has no words for it. */
export function explain(error: unknown): string {
  if (!(error instanceof S3ServiceException)) return messageOf(error);
  const words = error.message.startsWith("Unknown") ? "" : ` ${error.name}: ${error.message}`;
  const hint = statusOf(error) === 403 ? " (see to the credentials, and to what they allow)" : "";
  return `S3 answered ${statusOf(error)}${words}${hint}`;
}

/** Cuts content into parts, each lent until the next is asked for. Only the last is short. */
async function* partsOf(content: AsyncIterable<Buffer>, out: Writer): AsyncGenerator<[part: Buffer, last: boolean]> {
  for await (let block of content) {
    while (out.length + block.length > PART_SIZE) {
      const room = PART_SIZE - out.length;
      out.write(block.subarray(0, room));
      yield [out.content, false];
      out.length = 0;
      block = block.subarray(room);
    }
    out.write(block);
  }
  if (out.length > 0) yield [out.content, true];
}

function authoritiesOf({ ssl_ca_bundle, ssl_ca_directory: folder }: S3Settings): (string | undefined)[] {
  const entries = folder ? readdirSync(folder).map((name) => join(folder, name)) : [];
  return [ssl_ca_bundle, ...entries.filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())];
}

export class Bucket {
  private readonly http: HttpClient;
  private readonly s3: S3;
  private readonly region: string;
  /** What every request about an object holds. */
  private readonly common;
  private readonly checksum: S3Settings["checksum_algorithm"];
  private takesConditions = true;

  constructor(
    private readonly settings: S3Settings,
    private readonly log: Log,
  ) {
    const { s3_endpoint: endpoint } = settings;
    this.region = settings.s3_region ?? (process.env.AWS_REGION || "us-east-1");
    this.http = new HttpClient({
      connectTimeout: [settings.open_timeout, "open_timeout"],
      answerTimeout: [settings.read_timeout, "read_timeout"],
      proxy: settings.proxy_uri,
      tls: clientTls({ verify: settings.ssl_verify_peer, caPaths: authoritiesOf(settings) }, log),
    });
    this.s3 = new S3({
      region: this.region,
      endpoint,
      credentials: credentialsOf(settings, this.region),
      requestHandler: sdkHandler(this.http),
      forcePathStyle: settings.force_path_style,
      useAccelerateEndpoint: settings.enable_transfer_acceleration,
      useDualstackEndpoint: settings.enable_dual_stack,
      followRegionRedirects: true,
      // One quick retry, for a kept connection that the server has just closed. The buffer does the rest.
      maxAttempts: 2,
      expectContinueHeader: false,
      requestChecksumCalculation: "WHEN_REQUIRED",
    });
    // Object Lock needs a checksum, and many other services know none. The signature covers the content either way.
    this.checksum = settings.checksum_algorithm ?? (settings.compute_checksums && !endpoint ? "CRC32" : undefined);
    this.common = {
      Bucket: settings.s3_bucket,
      SSECustomerAlgorithm: settings.sse_customer_algorithm,
      SSECustomerKey: settings.sse_customer_key,
    };
  }

  /** Checks the credentials, and creates the bucket and its rules, as far as the settings ask for each. */
  async prepare(abortSignal: AbortSignal): Promise<void> {
    const { s3_bucket: Bucket, check_bucket, check_apikey_on_start, path, bucket_lifecycle_rule } = this.settings;
    if (check_bucket) {
      await this.s3.headBucket({ Bucket }, { abortSignal }).catch((error) => {
        if (statusOf(error) !== 404) throw error;
        return this.create(abortSignal);
      });
    }
    const Rules = bucket_lifecycle_rule.map((rule) => ({
      ID: rule.id,
      Filter: { Prefix: rule.prefix },
      Expiration: { Days: rule.expiration_days },
      Status: "Enabled" as const,
    }));
    if (Rules.length > 0)
      await this.s3.putBucketLifecycleConfiguration({ Bucket, LifecycleConfiguration: { Rules } }, { abortSignal });
    if (check_apikey_on_start) await this.s3.listObjectsV2({ Bucket, Prefix: path, MaxKeys: 1 }, { abortSignal });
  }

  private async create(abortSignal: AbortSignal): Promise<void> {
    const { s3_bucket: Bucket, check_bucket, auto_create_bucket } = this.settings;
    if (!check_bucket || !auto_create_bucket)
      throw new Error(`there is no bucket ${Bucket}, and ${check_bucket ? "auto_create" : "check"}_bucket is false`);
    // S3 refuses to be told of its first region.
    const place =
      this.region === "us-east-1" ? undefined : { LocationConstraint: this.region as BucketLocationConstraint };
    try {
      await this.s3.createBucket({ Bucket, CreateBucketConfiguration: place }, { abortSignal });
      this.log.info("the bucket is created", { bucket: Bucket });
    } catch (error) {
      if (!isNamed(error, "BucketAlreadyOwnedByYou")) throw error;
    }
  }

  /** The id of the chunk that an object holds: empty for another program's, and undefined if the key is free. */
  async ownerOf(Key: string, abortSignal: AbortSignal): Promise<string | undefined> {
    try {
      return (await this.s3.headObject({ ...this.common, Key }, { abortSignal })).Metadata?.[OWNER] ?? "";
    } catch (error) {
      if (statusOf(error) === 404) return undefined;
      throw error;
    }
  }

  async put(upload: Upload): Promise<Outcome> {
    const conditional = this.takesConditions && !upload.replaces;
    try {
      return await this.send(upload, conditional ? "*" : undefined).catch(async (error) => {
        if (!isNamed(error, "NoSuchBucket")) throw error;
        await this.create(upload.signal);
        return this.send(upload, conditional ? "*" : undefined);
      });
    } catch (error) {
      if (statusOf(error) === 412) return "taken";
      if (statusOf(error) !== 501 || !conditional) throw error;
    }
    // Only if it works without the condition was that what the service lacks.
    const outcome = await this.send(upload, undefined);
    this.takesConditions = false;
    this.log.warn("the service has no conditional writes, so writers that share keys need ${chunk_id} in them");
    return outcome;
  }

  private async send(upload: Upload, IfNoneMatch: string | undefined): Promise<Outcome> {
    const { s3, checksum: ChecksumAlgorithm } = this;
    const options = { abortSignal: upload.signal };
    const object = { ...this.common, Key: upload.key };
    const described = { ...object, ...this.describe(upload) };
    const out = new Writer(Math.min(upload.likelySize, PART_SIZE));
    const Parts: CompletedPart[] = [];
    let UploadId: string | undefined;
    try {
      for await (const [Body, last] of partsOf(upload.content(), out)) {
        if (last && !UploadId) {
          await s3.putObject({ ...described, IfNoneMatch, Body }, options);
          continue;
        }
        UploadId ??= (await s3.createMultipartUpload(described, options)).UploadId;
        const PartNumber = Parts.length + 1;
        const part = await s3.uploadPart({ ...object, UploadId, PartNumber, ChecksumAlgorithm, Body }, options);
        Parts.push({ ...part, PartNumber });
      }
      if (UploadId)
        await s3.completeMultipartUpload({ ...object, UploadId, IfNoneMatch, MultipartUpload: { Parts } }, options);
    } catch (error) {
      if (UploadId) await s3.abortMultipartUpload({ ...object, UploadId }, options).catch(ignore);
      throw error;
    }
    // After a failure the socket may still be reading from it.
    const outcome = out.length > 0 ? "written" : "empty";
    out.release();
    return outcome;
  }

  /** The service knows its own storage classes, ACLs and ciphers, so the settings are passed on as they are. */
  private describe({ contentType, metadata, owner }: Upload) {
    const { settings } = this;
    return {
      ContentType: contentType,
      Metadata: { ...metadata, [OWNER]: owner },
      ChecksumAlgorithm: this.checksum,
      StorageClass: settings.reduced_redundancy ? "REDUCED_REDUNDANCY" : settings.storage_class,
      Tagging: settings.tagging,
      ACL: settings.acl,
      GrantFullControl: settings.grant_full_control,
      GrantRead: settings.grant_read,
      GrantReadACP: settings.grant_read_acp,
      GrantWriteACP: settings.grant_write_acp,
      ServerSideEncryption: settings.use_server_side_encryption,
      SSEKMSKeyId: settings.ssekms_key_id,
    } as Omit<CreateMultipartUploadRequest, "Bucket" | "Key">;
  }

  close(): Promise<void> {
    return this.http.close();
  }
}
