import { createHmac, timingSafeEqual } from 'node:crypto';
import { InputError } from '../../domain/errors.ts';
import { getWebhookPath, WEBHOOK_NAMES, type WebhookName } from '../../domain/webhooks.ts';
import { parseJson } from '../../io/values/json.ts';
import type { Delivery, ParsedDelivery } from '../../io/webhooks/delivery.ts';
import { parseSegmentDelivery } from '../../io/webhooks/segment.ts';
import { parseShopifyDelivery } from '../../io/webhooks/shopify.ts';
import { parseWooCommerceDelivery } from '../../io/webhooks/woocommerce.ts';
import { applyWebhookChanges } from '../../services/webhooks/apply.ts';
import { createJsonResponse, HttpError } from '../http.ts';
import { checkBodySize } from '../payload-limits.ts';
import { createProblemResponse } from '../problem.ts';
import type { RouteHandler } from '../route.ts';

interface Platform {
  /** The first of these that is present holds the HMAC of the raw body. */
  signatureHeaders: string[];
  algorithm: 'sha256' | 'sha1';
  encoding: 'base64' | 'hex';
  /** Ends the message for an invalid signature. */
  advice: string;
  /** Matches an unsigned body that only tests the URL. */
  pingBody?: RegExp;
  parseDelivery(delivery: Delivery): ParsedDelivery;
}

const PLATFORMS: Record<WebhookName, Platform> = {
  shopify: {
    signatureHeaders: ['X-Shopify-Hmac-Sha256'],
    algorithm: 'sha256',
    encoding: 'base64',
    advice: "the secret must be the key that Shopify shows under its webhooks, or the app's client secret",
    parseDelivery: parseShopifyDelivery,
  },
  woocommerce: {
    signatureHeaders: ['X-WC-Webhook-Signature'],
    algorithm: 'sha256',
    encoding: 'base64',
    advice: 'every webhook must have the same secret as the stack',
    pingBody: /^webhook_id=\d+$/,
    parseDelivery: parseWooCommerceDelivery,
  },
  segment: {
    signatureHeaders: ['X-Segment-Signature', 'X-Signature'],
    algorithm: 'sha1',
    encoding: 'hex',
    advice:
      'check the shared secret. X-Signature covers only the first message of a batch: turn on the X-Segment-Signature header, or turn off batching',
    parseDelivery: parseSegmentDelivery,
  },
};

function isSignatureValid({ algorithm, encoding }: Platform, secret: string, body: Uint8Array, given: string): boolean {
  const expected = Buffer.from(createHmac(algorithm, secret).update(body).digest(encoding));
  const actual = Buffer.from(given);
  return actual.length === expected.length && timingSafeEqual(actual, expected);
}

function createWebhookRoute(name: WebhookName, readSecret: () => Promise<string>): RouteHandler {
  const platform = PLATFORMS[name];
  return {
    method: 'POST',
    path: getWebhookPath(name),
    async respond({ runtime, request }) {
      const body = await request.bytes();
      checkBodySize(body.length);
      const text = new TextDecoder().decode(body);
      if (platform.pingBody?.test(text)) return createJsonResponse(200, { applied: 0 });
      const getHeader = (header: string): string | null => request.headers.get(header);
      const signature = platform.signatureHeaders.map(getHeader).find(Boolean);
      if (!signature || !isSignatureValid(platform, await readSecret(), body, signature)) {
        const headers = platform.signatureHeaders.join(' or ');
        throw new HttpError(401, `${headers} is missing, or is not the signature of the body: ${platform.advice}`);
      }
      const payload = parseJson(text);
      if (payload === undefined) throw new InputError('body must be JSON: choose that format for the webhook', 'body');
      const { changes, rejected } = platform.parseDelivery({ payload, getHeader, rules: runtime.settings });
      return createJsonResponse(200, { applied: await applyWebhookChanges(runtime, changes), rejected });
    },
    formatError: createProblemResponse,
  };
}

/** Creates the route of each platform for which `findSecretReader` returns a reader. The others stay off. */
export function createWebhookRoutes(
  findSecretReader: (name: WebhookName) => (() => Promise<string>) | undefined,
): Record<string, RouteHandler> {
  return Object.fromEntries(
    WEBHOOK_NAMES.flatMap((name) => {
      const readSecret = findSecretReader(name);
      return readSecret ? [[`${name}Webhook`, createWebhookRoute(name, readSecret)]] : [];
    }),
  );
}
