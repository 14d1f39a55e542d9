import { buildApp } from 'fauxqs';
import { type AwsCall, type AwsResponse, forwardCall } from './aws-endpoint.ts';

/** fauxqs takes no larger body, where S3 takes 5 GB. Such objects are held in a map instead. */
const MAX_BODY_BYTES = 11 * 2 ** 20;

export interface LocalS3 {
  handleCall(call: AwsCall): Promise<AwsResponse>;
  close(): Promise<void>;
}

export async function startS3(buckets: string[]): Promise<LocalS3> {
  const app = buildApp({ logger: false });
  const endpoint = await app.listen({ port: 0, host: '127.0.0.1' });
  for (const bucket of buckets) await fetch(`${endpoint}/${bucket}`, { method: 'PUT' });
  const largeObjects = new Map<string, Buffer>();
  return {
    async handleCall(call) {
      const [key] = call.resources;
      if (call.body.length > MAX_BODY_BYTES) largeObjects.set(key, call.body);
      const largeObject = largeObjects.get(key);
      return largeObject
        ? { status: 200, body: call.method === 'GET' ? largeObject : '' }
        : forwardCall(endpoint, call);
    },
    async close() {
      app.server.closeAllConnections();
      await app.close();
    },
  };
}
