import type { IncomingMessage } from 'node:http';
import { resolve } from 'node:path';
import * as z from 'zod/mini';
import { type DryRun, FILE_KINDS, IMPORTS_PATH } from '../../dashboard/protocol.ts';
import { createJsonResponse, type HttpResponse } from '../../shared/api/http.ts';
import { type Client, createClient } from '../../shared/client/index.ts';
import { InputError } from '../../shared/domain/errors.ts';
import { validate } from '../../shared/domain/validate.ts';
import { FILE_OPTIONS, previewFile, type Rejection, toRejection } from '../../shared/io/index.ts';
import { Import } from '../import/run.ts';
import { getPath, type Responder } from '../local/server.ts';
import { ImportQueue, type ImportRequest } from './import-queue.ts';
import { registerUploadCleanup, saveUpload, type Upload } from './uploads.ts';

/** A notice's parenthesis about a command-line flag, for which the page has a control. */
const FLAG_ADVICE = / \(--[a-z-]+ [^)]*\)/g;

const booleanOption = z.optional(z.stringbool());
const uploadQuerySchema = z.strictObject({
  name: z.string(),
  kind: z.enum(FILE_KINDS),
  unpinVersion: z.optional(z.coerce.number()),
  ...Object.fromEntries(FILE_OPTIONS.map((option) => [option, z.optional(z.string())])),
  dateOrder: z.optional(z.enum(['dmy', 'mdy', 'ymd'])),
  decimalMark: z.optional(z.enum(['point', 'comma'])),
  zeroRating: z.optional(z.enum(['unrated', 'dislike'])),
  baskets: booleanOption,
  allowNegative: booleanOption,
  exactIds: booleanOption,
  skipBadRows: booleanOption,
});

function getQuery(request: IncomingMessage): URLSearchParams {
  return new URLSearchParams(request.url?.slice(getPath(request).length));
}

function parseImportRequest(request: IncomingMessage): ImportRequest {
  const query = validate(uploadQuerySchema, Object.fromEntries(getQuery(request)), 'query');
  const { name: fileName, kind, unpinVersion, ...options } = query;
  return { fileName, kind, unpinVersion, options };
}

function createLoopbackClient({ socket }: IncomingMessage): Client {
  return createClient({ url: `http://127.0.0.1:${socket.localPort}`, timeLimitMs: 600_000 });
}

function restoreRejection(upload: Upload, rejection: Rejection | undefined): Rejection | undefined {
  return rejection && { ...rejection, problem: upload.restoreFileName(rejection.problem) };
}

async function runDryRun(request: IncomingMessage, upload: Upload, { kind, options }: ImportRequest): Promise<DryRun> {
  const notices: string[] = [];
  const client = createLoopbackClient(request);
  const { settings } = await client.status();
  try {
    const fileImport = await Import.check({ [kind]: upload.path }, settings, {
      ...options,
      notice: (message) => notices.push(upload.restoreFileName(message).replace(FLAG_ADVICE, '')),
      // The page aborts its request whenever an option changes.
      progress: () => {
        if (request.socket.destroyed) throw new Error('The client closed the connection');
      },
    });
    const { first, ...counts } = await fileImport.preview(client);
    return {
      notices,
      counts: { ...counts, cancellations: fileImport.plan.cancellations.length },
      records: first[kind],
    };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { notices, rejection: restoreRejection(upload, toRejection(error)) };
  }
}

/**
 * Adds the routes of the Import page, and passes every other request to `next`. The page sends the file with each
 * request, so it is on disk only while it is being read.
 */
export function withImportRoutes(dataDirectory: string, next: Responder): Responder {
  const uploadDirectory = resolve(dataDirectory, 'uploads');
  registerUploadCleanup(uploadDirectory);
  const queue = new ImportQueue(resolve(dataDirectory, 'imports.json'));
  const handlers: Record<string, (request: IncomingMessage) => Promise<HttpResponse>> = {
    [`GET ${IMPORTS_PATH}`]: async () => createJsonResponse(200, queue.listJobs()),
    [`POST ${IMPORTS_PATH}/preview`]: async (request) => {
      const { fileName, kind, options } = parseImportRequest(request);
      using upload = await saveUpload(uploadDirectory, request, fileName);
      const preview = await previewFile(upload.path, kind, options);
      return createJsonResponse(200, { ...preview, rejection: restoreRejection(upload, preview.rejection) });
    },
    [`POST ${IMPORTS_PATH}/dry-run`]: async (request) => {
      const importRequest = parseImportRequest(request);
      using upload = await saveUpload(uploadDirectory, request, importRequest.fileName);
      return createJsonResponse(200, await runDryRun(request, upload, importRequest));
    },
    [`POST ${IMPORTS_PATH}`]: async (request) => {
      const importRequest = parseImportRequest(request);
      const client = createLoopbackClient(request);
      const upload = await saveUpload(uploadDirectory, request, importRequest.fileName);
      return createJsonResponse(202, queue.enqueueImport(client, upload, importRequest));
    },
    [`POST ${IMPORTS_PATH}/undo`]: async (request) =>
      createJsonResponse(202, queue.enqueueUndo(createLoopbackClient(request), getQuery(request).get('id') ?? '')),
  };
  return (request) => (handlers[`${request.method} ${getPath(request)}`] ?? next)(request);
}
