import { gunzipSync } from "node:zlib";
import { S3 } from "@aws-sdk/client-s3";
import { HOST } from "../../support/scratch.js";
import { useServer } from "./programs.js";

const credentials = { accessKeyId: "router", secretAccessKey: "router-secret" };

export const MINIO = {
  program: "minio",
  source: "minio-server from conda-forge",
  command: ({ folder, port }) => ({
    args: ["server", `${folder}/data`, "--address", `${HOST}:${port}`, "--certs-dir", `${folder}/certs`],
    env: {
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
      MINIO_ROOT_USER: credentials.accessKeyId,
      MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
      MINIO_KMS_SECRET_KEY: `test:${Buffer.alloc(32).toString("base64")}`,
    },
  }),
  async ready({ url }) {
    if (!(await fetch(`${url}/minio/health/cluster`)).ok) throw new Error("MinIO is still starting");
  },
};

let buckets = 0;

/** The server, with a client for it. `env` leads a router's AWS SDK to it and nowhere else. */
export async function useMinio() {
  const server = await useServer(MINIO);
  const s3 = new S3({ endpoint: server.url, region: "us-east-1", forcePathStyle: true, credentials });
  const keysIn = async (Bucket) => (await s3.listObjectsV2({ Bucket })).Contents?.map(({ Key }) => Key) ?? [];
  return {
    server,
    s3,
    env: {
      S3_ENDPOINT: server.url,
      AWS_ENDPOINT_URL: server.url,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: "true",
    },
    newBucket: () => `bucket-${++buckets}`,
    keysIn,
    /** The JSON lines of all its objects. */
    async recordsIn(Bucket) {
      const texts = [];
      for (const Key of await keysIn(Bucket)) {
        const bytes = Buffer.from(await (await s3.getObject({ Bucket, Key })).Body.transformToByteArray());
        texts.push((Key.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString());
      }
      return texts.flatMap((text) => text.match(/.+/g).map((line) => JSON.parse(line)));
    },
  };
}
