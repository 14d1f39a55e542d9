import { deserialize, serialize } from 'node:v8';
import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import type { Run } from './control.ts';
import { getClientConfig, RETRY_POLICIES, sendWithRetries } from './retry.ts';

const POLICY = RETRY_POLICIES.rebuild;

/** What names a run's objects. */
export type RunId = Pick<Run, 'version' | 'startedAt'>;

/** The snapshots and the intermediate results of rebuilds. The bucket's lifecycle rule deletes them. */
export class WorkBucket {
  private readonly bucketName: string;
  // A local S3 emulator has no host name per bucket.
  private readonly client = new S3Client({
    ...getClientConfig(POLICY),
    forcePathStyle: Boolean(process.env.AWS_ENDPOINT_URL),
  });

  constructor(bucketName: string) {
    this.bucketName = bucketName;
  }

  async put(run: RunId, name: string, value: unknown): Promise<void> {
    const input = { ...this.getLocation(run, name), Body: serialize(value) };
    await sendWithRetries('S3', POLICY, (options) => this.client.send(new PutObjectCommand(input), options));
  }

  async get<Value>(run: RunId, name: string): Promise<Value> {
    // The body is read within the attempt, so that an interrupted download is retried.
    const bytes = await sendWithRetries('S3', POLICY, async (options) => {
      const { Body } = await this.client.send(new GetObjectCommand(this.getLocation(run, name)), options);
      return Body?.transformToByteArray();
    });
    return deserialize(bytes ?? new Uint8Array());
  }

  private getLocation(run: RunId, name: string): { Bucket: string; Key: string } {
    return { Bucket: this.bucketName, Key: `runs/${run.version}-${run.startedAt}/${name}` };
  }
}
