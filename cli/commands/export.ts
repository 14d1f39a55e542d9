import type { Client } from '../../shared/client/index.ts';
import { LIMITS } from '../../shared/domain/limits.ts';
import { EXPORT_HEADER, EXPORT_TRAILER, toExportLines } from '../../shared/io/formats/export-csv.ts';
import { type Kind, RECORD_KINDS } from '../../shared/io/readers/records.ts';
import { formatCount, printNotice, printProgress, printResult } from '../output.ts';
import { createServiceClient, createServiceCommand, type ServiceFlags } from '../service-options.ts';
import { isJsonOutput, OUT_HELP, writeOutput } from '../write-out.ts';

type Counts = Record<Kind, number>;
type Pages = AsyncIterable<Record<Kind, object[]>>;

/** A JSON export has these lists even when they are empty. */
const FORMAT_1_KINDS: Kind[] = ['events', 'items', 'connections', 'merges'];

/** Yields one page of each stream in turn. Each stream has a request in flight, so the service never waits for the caller. */
async function* interleaveStreams<Page>(streams: AsyncIterator<Page>[]): AsyncGenerator<Page> {
  const requestPage = (stream: AsyncIterator<Page>) => {
    const result = stream.next();
    // A failure is thrown when its turn comes.
    result.catch(() => undefined);
    return { stream, result };
  };
  const queue = streams.map(requestPage);
  for (let entry = queue.shift(); entry; entry = queue.shift()) {
    const { done, value } = await entry.result;
    if (done) continue;
    queue.push(requestPage(entry.stream));
    yield value;
  }
}

async function* fetchPages(client: Client, counts: Counts): Pages {
  const segments = Array.from({ length: LIMITS.exportSegments }, (_, segment) => client.pages('export', { segment }));
  const laterStreams = (['items', 'placements'] as const).map((kind) => client.pages('export', { kind }));
  for (const stream of [interleaveStreams(segments), ...laterStreams]) {
    for await (const page of stream) {
      for (const kind of RECORD_KINDS) counts[kind] += page[kind].length;
      printProgress(() => `Exported ${formatCount(counts.events)} events`);
      yield page;
    }
  }
}

async function* formatCsv(pages: Pages): AsyncGenerator<string> {
  yield EXPORT_HEADER;
  for await (const page of pages) yield RECORD_KINDS.map((kind) => toExportLines(kind, page[kind])).join('');
  yield EXPORT_TRAILER;
}

/** Pages mix the kinds, so events are streamed and the shorter lists are buffered, in a single scan. */
async function* formatJson(pages: Pages): AsyncGenerator<string> {
  const buffered: Record<Kind, string[]> = {
    events: [],
    items: [],
    connections: [],
    merges: [],
    erasures: [],
    impressions: [],
    placements: [],
    endedRuns: [],
  };
  const startedKinds = new Set<Kind>();
  yield '{"events":[';
  for await (const page of pages) {
    for (const kind of RECORD_KINDS.filter((name) => page[name].length > 0)) {
      buffered[kind].push(
        `${startedKinds.has(kind) ? ',' : ''}\n${page[kind].map((record) => JSON.stringify(record)).join(',\n')}`,
      );
      startedKinds.add(kind);
    }
    yield* buffered.events.splice(0);
  }
  const laterKinds = RECORD_KINDS.slice(1).filter((kind) => FORMAT_1_KINDS.includes(kind) || startedKinds.has(kind));
  for (const kind of laterKinds) yield* [`\n],"${kind}":[`, ...buffered[kind]];
  yield '\n]}\n';
}

function describeCounts(counts: Counts): string {
  return `Exported ${RECORD_KINDS.map((kind) => `${formatCount(counts[kind])} ${kind === 'endedRuns' ? 'ended experiment runs' : kind}`).join(', ')}.`;
}

/** `alsoliked export`. */
export const exportCommand = createServiceCommand(
  'export',
  'write all events, impressions, items, placements, connections, merges and erasures, as CSV',
)
  .option('--out <file>', OUT_HELP)
  .action(async (flags: ServiceFlags & { out?: string }) => {
    const counts = {
      events: 0,
      items: 0,
      connections: 0,
      merges: 0,
      erasures: 0,
      impressions: 0,
      placements: 0,
      endedRuns: 0,
    };
    const pages = fetchPages(await createServiceClient(flags), counts);
    await writeOutput(isJsonOutput(flags) ? formatJson(pages) : formatCsv(pages), flags.out);
    if (flags.out === undefined) printNotice(describeCounts(counts));
    else printResult(flags, counts, describeCounts);
  });
