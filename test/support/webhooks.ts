import { expect } from 'vitest';
import { createApp } from '../../shared/api/app.ts';
import { createLambdaHandler } from '../../shared/api/lambda.ts';
import { createWebhookRoutes } from '../../shared/api/routes/webhooks.ts';
import { withIsoTimes } from '../../shared/domain/events/event.ts';
import { readRecords } from '../fixtures/files/read.ts';
import { SECRET, signDelivery } from '../fixtures/webhooks.ts';
import { createGatewayFetch } from './gateway-event.ts';
import { startService } from './service.ts';

/** A service with the webhook function's handler beside it. */
export async function startShop(platform) {
  const service = await startService();
  const routes = createWebhookRoutes(() => async () => SECRET);
  const fetch = createGatewayFetch(createLambdaHandler(createApp(service.createProcessRuntime(), routes)));
  const post = (options) => fetch(`https://example.com/v1/webhooks/${platform}`, options);
  return Object.assign(service, {
    post,
    /** Expects a 200, and returns its body. */
    async deliver(topic, payload) {
      const response = await post(signDelivery(platform, topic, payload));
      const body = await response.json();
      expect(response.status, JSON.stringify(body)).toBe(200);
      return body;
    },
    async importFile(path) {
      const { events, merges, cancellations } = await readRecords(path);
      await service.client.undoImport({ orders: cancellations });
      return service.client.import({ events: withIsoTimes(events), merges });
    },
    /** The stored events, in a canonical order. */
    async listEvents() {
      const events = (await service.exported()).map(({ sequence, ...event }) => event);
      const getKey = ({ order, item, type, quantity, at }) => JSON.stringify([order, item, type, quantity, at]);
      return events.sort((a, b) => (getKey(a) < getKey(b) ? -1 : 1));
    },
    async listLines() {
      return (await this.listEvents()).map(({ order, item, quantity }) => `${order} ${item} ${quantity}`);
    },
    async getCatalog() {
      return Object.fromEntries((await service.exported('items')).map(({ createdAt, ...item }) => [item.id, item]));
    },
  });
}

/** Every order of `values`. */
export function listPermutations(values) {
  if (values.length <= 1) return [values];
  return values.flatMap((value, index) => listPermutations(values.toSpliced(index, 1)).map((rest) => [value, ...rest]));
}
